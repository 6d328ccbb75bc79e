"""The built-in names. Nothing is imported until a config uses it."""

from collections.abc import Container
from typing import Any

PROTOCOLS = {
    "identification": "facestress.protocols.identification",
    "verification": "facestress.protocols.verification",
}

DETECTORS = {
    "yunet": "facestress.align.yunet:YuNet",
    "hog+cnn": "facestress.align.dlib_detectors:HogThenCnn",
    "hog": "facestress.align.dlib_detectors:Hog",
    "cnn": "facestress.align.dlib_detectors:Cnn",
}

MANIPULATIONS = {
    "occlusion": "facestress.manipulate.occlusion:occlusion",
    "radial": "facestress.manipulate.radial:radial",
    "blur": "facestress.manipulate.blur:blur",
    "dfi": "facestress.dfi.settings:Dfi",
    "resolution": "facestress.manipulate.resolution:resolution",
    "jpeg": "facestress.manipulate.jpeg:jpeg",
    "noise": "facestress.manipulate.noise:noise",
    "low_light": "facestress.manipulate.low_light:low_light",
    "defocus": "facestress.manipulate.defocus:defocus",
    "motion_blur": "facestress.manipulate.motion_blur:motion_blur",
    "exposure": "facestress.manipulate.exposure:exposure",
    "contrast": "facestress.manipulate.contrast:contrast",
    "rotation": "facestress.manipulate.rotation:rotation",
    "misalignment": "facestress.manipulate.misalignment:misalignment",
    "corruption": "facestress.manipulate.corruption:corruption",
    "mask": "facestress.manipulate.mask:mask",
    "sunglasses": "facestress.manipulate.sunglasses:sunglasses",
}

CORRUPTIONS = {
    "gaussian_noise": "facestress.manipulate.common.noise:gaussian_noise",
    "shot_noise": "facestress.manipulate.common.noise:shot_noise",
    "impulse_noise": "facestress.manipulate.common.noise:impulse_noise",
    "speckle_noise": "facestress.manipulate.common.noise:speckle_noise",
    "defocus_blur": "facestress.manipulate.common.blur:defocus_blur",
    "gaussian_blur": "facestress.manipulate.common.blur:gaussian_blur",
    "glass_blur": "facestress.manipulate.common.blur:glass_blur",
    "motion_blur": "facestress.manipulate.common.blur:motion_blur",
    "zoom_blur": "facestress.manipulate.common.blur:zoom_blur",
    "brightness": "facestress.manipulate.common.colour:brightness",
    "contrast": "facestress.manipulate.common.colour:contrast",
    "saturate": "facestress.manipulate.common.colour:saturate",
    "pixelate": "facestress.manipulate.common.digital:pixelate",
    "jpeg_compression": "facestress.manipulate.common.digital:jpeg_compression",
    "elastic_transform": "facestress.manipulate.common.digital:elastic_transform",
    "spatter": "facestress.manipulate.common.spatter:spatter",
}

SUITES = {"common-v1": tuple(CORRUPTIONS)}


def manipulations_for(settings: Container[str]) -> dict[str, str]:
    """All the names. Two of them, such as `contrast`, mean a corruption only with `severity`."""
    return MANIPULATIONS | CORRUPTIONS if "severity" in settings else CORRUPTIONS | MANIPULATIONS


EXTRACTORS = {
    "pixels": "facestress.extract.pixels:Pixels",
    "vgg_face": "facestress.extract.vgg_face:VggFace",
    "vgg16_imagenet": "facestress.extract.vgg16_imagenet:Vgg16Imagenet",
    "dlib_resnet": "facestress.extract.dlib_resnet:DlibResnet",
    "dlib_whitened": "facestress.extract.dlib_whitened:DlibWhitened",
    "edgeface": "facestress.extract.edgeface:EdgeFace",
    "openface": "facestress.extract.openface:OpenFace",
    "sface": "facestress.extract.sface:SFace",
    "onnx": "facestress.extract.onnx:Onnx",
    "torch": "facestress.extract.pytorch:Torch",
}

PREPARATION = "facestress.classify.preparation:Preparation"

CLASSIFIERS = {
    "knn": "facestress.classify.knn:NearestNeighbours",
    "mean": "facestress.classify.mean:NearestMean",
    "sparse": "facestress.classify.sparse:SparseRepresentation",
    "svm": "facestress.classify.svm:Svm",
    "lda": "facestress.classify.scikit_learn:lda",
    "logistic": "facestress.classify.scikit_learn:logistic",
    "bayes": "facestress.classify.scikit_learn:bayes",
    "tree": "facestress.classify.scikit_learn:tree",
}


def _pair(extractor: str, classifier: str, **settings: Any) -> dict[str, Any]:
    return {"extractor": extractor, "classifier": classifier, **settings}


ALGORITHMS = {
    "pca": _pair("pixels", "knn", normalise="gallery", components="all", metric="euclidean"),
    "src": _pair("pixels", "sparse", normalise="gallery"),
    "src_pca": _pair("pixels", "sparse", normalise="gallery", components=150),
    "src_combined": _pair(
        "pixels",
        "sparse",
        normalise="gallery",
        components=150,
        error_term=True,
        slack=0,
        tolerance=0.003,
    ),
    "src_robust": _pair(
        "pixels", "sparse", normalise="own", error_term=True, decision="residual", tolerance=0.003
    ),
    "svm": _pair("pixels", "svm", normalise="gallery", components="all"),
    "pca_lda": _pair("pixels", "lda", components=40),
    "pca_logistic": _pair("pixels", "logistic", components=40, whiten=True),
    "pca_bayes": _pair("pixels", "bayes", components=40),
    "pca_knn": _pair("pixels", "knn", components=40, k=5, metric="euclidean"),
    "pca_tree": _pair("pixels", "tree", components=40),
    "pca_svm": _pair("pixels", "svm", components=40, whiten=True),
    "vgg_face": _pair("vgg_face", "knn"),
    "vgg16_imagenet": _pair("vgg16_imagenet", "knn"),
    "dlib_resnet": _pair("dlib_resnet", "knn"),
    "edgeface": _pair("edgeface", "knn"),
    "openface": _pair("openface", "knn"),
    "sface": _pair("sface", "knn"),
    # With `detector: yunet`, these score as `facestress attend` does.
    "attend": _pair("edgeface", "mean", flip=True, metric="cosine"),
    "attend_dlib": _pair("dlib_whitened", "mean", flip=True, metric="cosine"),
}
