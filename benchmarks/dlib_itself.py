"""dlib's side of networks.py. It runs in a Python that has dlib built with BLAS."""

import json
import sys
import time

import dlib
import numpy as np
from PIL import Image

task, models, *files = sys.argv[1:]
detector = dlib.cnn_face_detection_model_v1(f"{models}/mmod_human_face_detector.dat")
network = dlib.face_recognition_model_v1(f"{models}/dlib_face_recognition_resnet_model_v1.dat")
pictures = [np.asarray(Image.open(file)) for file in files]
assert dlib.DLIB_USE_BLAS, "this dlib has no BLAS"
start = time.perf_counter()
if task == "describe":
    result = np.array(network.compute_face_descriptor(pictures, 0)).tolist()
else:
    result = [[(f.rect.center().x, f.rect.center().y) for f in detector(p, 1)] for p in pictures]
print(json.dumps([time.perf_counter() - start, result]))
