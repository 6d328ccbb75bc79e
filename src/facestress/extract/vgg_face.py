"""Oxford's VGG-Face."""

from dataclasses import dataclass

from facestress.extract.crop import Input
from facestress.extract.fc7 import Fc7Network
from facestress.storage.downloads import Download


@dataclass(frozen=True)
class VggFace(Fc7Network):
    """fc7 of VGG-Face (Parkhi, Vedaldi and Zisserman, 2015)."""

    downloads = (
        Download(
            "vgg_face_dag.pth",
            "https://www.robots.ox.ac.uk/~albanie/models/pytorch-mcn/vgg_face_dag.pth",
            "f070b241e3faf17a08c78f8700d334413230bac5de7fbcfd01b3cf05ce10de1a",
            "non-commercial research, with attribution",
        ),
    )
    declared_input = Input("parkhi", 224, mean=(129.1863, 104.7624, 93.5940))
