# Will it work with my camera? docs/camera.md walks through this file.
datasets:
  people:
    source: lfw # or your own photos, with a folder for each person
    detector: yunet
    min_images: 20
    max_images: 20
protocol:
  train_per_person: [15]
  probes_per_person: 5
  strangers: 0.5 # of all people; those below min_images are taken first
target: {identified: 0.9, strangers_accepted: 0.05} # a stricter one needs more photos
algorithms:
  edgeface: # its weights are not for commercial use
  dlib_resnet:
manipulations: # `stage: photo` degrades the photograph, and then detects and aligns again
  resolution: {face_pixels: [48, 32, 16], stage: photo}
  jpeg: {quality: [30, 15, 4], stage: photo}
  noise: {sigma: [10, 20, 40], stage: photo}
  low_light: {stops: [4, 6], stage: photo}
  defocus: {radius: [1, 3], stage: photo}
  motion_blur: {length: [4, 8], stage: photo}
  exposure: {stops: [-4, -2, 1, 2], stage: photo}
  contrast: {factor: [0.5, 0.25], stage: photo}
  rotation: {degrees: [20, 180], stage: photo}
  corruption: {percent: [5], stage: photo}
  mask: {cover: [0.6], stage: photo}
  sunglasses: {opacity: [0.5, 1], stage: photo}
  misalignment: {shift: [2, 8]}
  cctv:
    stage: photo
    chain:
      - resolution: {face_pixels: [64, 48, 32]}
      - noise: {sigma: 4}
      - jpeg: {quality: 70}
