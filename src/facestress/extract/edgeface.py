"""EdgeFace, from Idiap."""

from dataclasses import dataclass
from typing import Any, Literal

from facestress.arrays import Array
from facestress.extract.crop import Input
from facestress.extract.network import Network
from facestress.parallel import shared
from facestress.storage.downloads import Download

LICENCE = "CC BY-NC-SA 4.0, not for commercial use"
IDIAP_URL = (
    "https://gitlab.idiap.ch/bob/bob.paper.tbiom2023_edgeface/-/raw/"
    "5eeebb9a6dee6e533f3ce06ffebb2e6d30c2c9c7/checkpoints/"
)
GITHUB_URL = (
    "https://raw.githubusercontent.com/otroshi/edgeface/"
    "64c2413e17df4b34b7af89e741fef46664db271e/checkpoints/"
)


def _from_idiap(name: str, checksum: str) -> Download:
    return Download(name, IDIAP_URL + name, checksum, LICENCE, fallback=GITHUB_URL + name)


WEIGHTS = {
    "xs": _from_idiap(
        "edgeface_xs_q.pt", "a31314377876ab9fa2a75e5638bc528efe79fd17d5c9c0a228fb7f846d7581a6"
    ),
    "xxs": _from_idiap(
        "edgeface_xxs_q.pt", "46be7cc7e8d6e23501c0627fe5fbef101922ee9b85ccbef476987ab1a320b053"
    ),
    "base": Download(
        "edgeface_base.pt",
        "hub:Idiap/EdgeFace-Base/edgeface_base.pt",
        "95861c09b22810136f43ec98845e7f09bfc3c43f5a804984a7bd2eac20abc30c",
        LICENCE,
        revision="2944a63d6a73efb3754c553e119b57fe7e54a179",
    ),
}


@dataclass(frozen=True)
class EdgeFace(Network):
    """EdgeFace's 512-d descriptor (George et al., 2024): xs, xxs or base."""

    variant: Literal["xs", "xxs", "base"] = "xs"

    declared_input = Input("arcface", 112, (127.5, 127.5, 127.5), (127.5, 127.5, 127.5))
    gives_unit_length = True
    seconds_per_face = 0.006

    @property
    def downloads(self) -> tuple[Download, ...]:
        return (WEIGHTS[self.variant],)

    def run(self, inputs: Array) -> Array:
        from facestress.networks.runtime import run

        return run(_network(self.variant), inputs)


@shared
def _network(variant: str) -> Any:
    from facestress.networks.edgenext import load_edgeface
    from facestress.networks.runtime import ready

    return ready(load_edgeface(variant, WEIGHTS[variant].fetch()))
