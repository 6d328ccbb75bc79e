import contextlib
from dataclasses import replace

import dlib
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support import Study, in_child_process
from torch import nn

from facestress.align.models import CNN_DETECTOR
from facestress.arrays import unit_rows
from facestress.component import Loader
from facestress.errors import UserError
from facestress.extract.crop import Input
from facestress.extract.dlib_resnet import DlibResnet
from facestress.extract.vgg16_imagenet import Vgg16Imagenet
from facestress.extract.vgg_face import VggFace
from facestress.networks import winograd
from facestress.networks.dat import read_network
from facestress.networks.openface import Nn4Small2
from facestress.networks.vgg import Trunk
from facestress.networks.weights import read_tensors
from facestress.registry import EXTRACTORS
from facestress.storage.hashes import hash_now

VGG16 = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]


def plain_vgg(blocks):
    """The textbook VGG, whose layers are numbered as torchvision's are."""
    layers, inputs = [], 3
    for width, count in blocks:
        for _ in range(count):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU()]
            nn.init.kaiming_normal_(layers[-2].weight)
            inputs = width
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers).requires_grad_(False)


def test_resnet_descriptors_equal_dlibs(lfw_faces):
    network = DlibResnet()
    theirs = dlib.face_recognition_model_v1(str(network.downloads[0].fetch()))
    expected = np.array(theirs.compute_face_descriptor([network.input.crop(f) for f in lfw_faces]))
    assert network.transform(lfw_faces) == pytest.approx(expected, abs=1e-4)
    assert network.transform(lfw_faces[3:4]) == pytest.approx(expected[3:4], abs=1e-4)


@given(st.integers(0, 729_939))
def test_a_truncated_dat_file_is_refused(length):
    with pytest.raises(UserError):
        read_network(CNN_DETECTOR.fetch().read_bytes()[:length])


@given(st.integers(0, 200) | st.integers(4900, 5400), st.binary(min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_mangled_dat_file_is_read_or_refused_plainly(place, junk):
    content = CNN_DETECTOR.fetch().read_bytes()
    with contextlib.suppress(UserError):
        assert (
            len(read_network(content[:place] + junk + content[place + len(junk) :]).convolutions)
            == 7
        )


def test_fc7_equals_a_plain_forward_pass(vgg16, face):
    tensors, trunk = load_file(vgg16), plain_vgg(VGG16)
    trunk.load_state_dict({k[9:]: v for k, v in tensors.items() if k.startswith("features.")})
    crop = torch.tensor(Vgg16Imagenet().input.crop(face)) / 255
    scaled = (crop - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    maps = trunk(scaled.permute(2, 0, 1)[None])
    for name in ("pre_logits.fc1", "pre_logits.fc2"):
        maps = torch.conv2d(maps, tensors[f"{name}.weight"], tensors[f"{name}.bias"]).relu()
    expected = maps.flatten(1).numpy()
    assert Vgg16Imagenet(precision="float32").transform([face]) == pytest.approx(expected, abs=5e-3)


def test_bfloat16_keeps_the_descriptors_direction(vgg16, face):
    full, half = (Vgg16Imagenet(precision=each) for each in ("float32", "bfloat16"))
    assert np.sum(unit_rows(full.transform([face])) * unit_rows(half.transform([face]))) > 0.999


def test_vgg_face_loads_a_file_in_the_published_layout(face, tmp_path, monkeypatch):
    torch.manual_seed(0)
    trunk = plain_vgg([(width // 8, count) for width, count in VGG16])  # narrow, to be quick
    dense = {"fc6": nn.Linear(64 * 49, 96), "fc7": nn.Linear(96, 96), "fc8": nn.Linear(96, 7)}
    names = [f"conv{b}_{i + 1}" for b, (_, count) in enumerate(VGG16, 1) for i in range(count)]
    layers = dict(zip(names, (each for each in trunk if isinstance(each, nn.Conv2d)), strict=True))
    torch.save(nn.ModuleDict(layers | dense).state_dict(), path := tmp_path / "vgg_face_dag.pth")
    monkeypatch.setenv("FACESTRESS_MODELS", str(tmp_path))
    monkeypatch.setattr(
        VggFace, "downloads", (replace(VggFace.downloads[0], checksum=hash_now(path)),)
    )
    crop = torch.tensor(VggFace().input.crop(face)) - torch.tensor([129.1863, 104.7624, 93.5940])
    expected = dense["fc7"](dense["fc6"](trunk(crop.permute(2, 0, 1)).flatten()).relu()).relu()
    ours = VggFace(precision="float32").transform([face])[0]
    assert ours == pytest.approx(expected.detach().numpy(), abs=0.01)


@pytest.mark.parametrize(
    ("depth", "taps"), [(3, (11, 18, 25)), (4, (11, 20, 29))], ids=["16", "19"]
)
@in_child_process
def test_dfis_layers_and_their_gradient_equal_a_plain_vggs(depth, taps):
    torch.manual_seed(0)
    plain = plain_vgg([(64, 2), (64, 2), (64, depth), (64, depth), (64, depth)])
    ours = Trunk({f"features.{k}": v for k, v in plain.state_dict().items()}, torch.float32)
    picture = torch.randn(2, 3, 48, 48, requires_grad=True)
    for mine, tap in zip(ours.taps(picture), taps, strict=True):
        theirs = plain[: tap + 1](picture)
        assert torch.allclose(mine, theirs, atol=5e-3)
        gradients = [
            torch.autograd.grad(m.square().sum(), picture, retain_graph=True)[0]
            for m in (mine, theirs)
        ]
        assert torch.cosine_similarity(*(g.flatten() for g in gradients), dim=0) > 0.9999


@given(st.tuples(*[st.integers(1, most) for most in (9, 70, 45, 45)]), st.integers(1, 9))
@in_child_process
def test_winograds_convolution_and_its_gradient_equal_pytorchs(shape, outputs):
    torch.manual_seed(0)
    maps = torch.randn(shape, requires_grad=True)
    kernel, bias = torch.randn(outputs, shape[1], 3, 3) / shape[1] ** 0.5, torch.randn(outputs)
    ours = winograd.Convolution.apply(maps, winograd.Kernel(kernel), bias)
    theirs = torch.conv2d(maps, kernel, bias, padding=1)
    assert torch.allclose(ours, theirs, atol=5e-4)
    upstream = torch.randn(theirs.shape)
    gradients = [torch.autograd.grad(each, maps, upstream)[0] for each in (ours, theirs)]
    assert torch.allclose(*gradients, atol=5e-4)


def test_openface_has_cmus_keys_shapes_and_size(tmp_path):
    network = Nn4Small2()
    state = network.state_dict()
    assert sum(weights.numel() for weights in network.parameters()) == 3_733_968
    for key, shape in {
        "conv1.weight": (64, 3, 7, 7),
        "bn3.running_var": (192,),
        "incept3a.branches.1.3.weight": (32, 16, 5, 5),
        "incept3a.branches.2.1.weight": (32, 192, 1, 1),
        "incept3b.branches.3.0.weight": (64, 256, 1, 1),
        "incept4e.branches.0.4.running_mean": (256,),
        "incept5b.branches.1.2.bias": (96,),
        "ln.weight": (128, 736),
    }.items():
        assert state[key].shape == shape
    torch.save(state, tmp_path / "w.pt")
    output = Nn4Small2(tmp_path / "w.pt").eval()(torch.rand(2, 3, 96, 96))
    assert output.shape == (2, 128)
    assert output.norm(dim=1).tolist() == pytest.approx([1, 1])


def test_openface_puts_the_outer_eye_corners_and_the_nose_on_its_template(face):
    marked = np.zeros_like(face.pixels)
    for channel, (x, y) in enumerate(face.landmarks[[2, 0, 4]].round().astype(int)):
        marked[y - 1 : y + 2, x - 1 : x + 2, channel] = 255
    crop = Input("openface", 96).crop(face.showing(marked))
    peaks = [np.argwhere(crop[..., channel] > 128).mean(axis=0)[::-1] for channel in range(3)]
    assert np.abs(np.subtract(peaks, [[18.6, 16.3], [75.7, 15.2], [47.5, 49.4]])).max() < 1.5


def test_weights_that_hold_objects_are_not_unpickled(tmp_path):
    torch.save({"fc6.weight": range(3)}, tmp_path / "w.pth")
    with pytest.raises(UserError, match=r"holds a pickled .*range"):
        read_tensors(tmp_path / "w.pth")


@pytest.mark.parametrize("name", ["dlib_resnet", "edgeface", "vgg_face", "openface", "sface"])
def test_a_network_on_its_real_weights_tells_grey_cropped_faces_apart(name, tmp_path):
    (weights,) = Loader().load(EXTRACTORS[name]).target().downloads
    if not weights.find():
        pytest.skip(f"needs {weights.name} in the folder that FACESTRESS_MODELS names")
    config = {
        "datasets": {"orl": {"source": "orl-sample", "max_images": 4}},
        "protocol": {"train_per_person": 2},
        "algorithms": {name: {"k": 1}},
    }
    assert Study(tmp_path, config).compute()["results"][0]["accuracy"] > 0.93
