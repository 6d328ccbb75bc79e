"""dlib's published models for finding faces and their landmarks."""

from facestress.storage.downloads import Download


def from_dlib(name: str, checksum: str, licence: str = "CC0") -> Download:
    return Download(f"{name}.dat", f"https://dlib.net/files/{name}.dat.bz2", checksum, licence)


FIVE_POINTS = from_dlib(
    "shape_predictor_5_face_landmarks",
    "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
)
SIXTY_EIGHT_POINTS = from_dlib(
    "shape_predictor_68_face_landmarks",
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
    "not for commercial use",
)
CNN_DETECTOR = from_dlib(
    "mmod_human_face_detector",
    "4cb19393e2fbaf2b1609a9319ad5386618c886a6234ec1b971f3e87c85d87fe6",
)
DLIB_MEAN = (122.782, 117.001, 104.298)  # what both of its networks subtract from a pixel
LANDMARK_MODELS = {"dlib": FIVE_POINTS, "arcface": SIXTY_EIGHT_POINTS}
