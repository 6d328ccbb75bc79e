# The corruption benchmark of docs/benchmark.md.
# To run on local data, give paths as the source and the pairs.
datasets:
  lfw:
    source: lfw
    pairs: lfw # LFW's ten folds
    identification: false
    detector: yunet
suite: common-v1
algorithms:
  edgeface: {variant: [xs, xxs]} # its weights are not for commercial use
  dlib_resnet:
  # mine: {extractor: torch, file: model.pt2, mean: 127.5, std: 127.5}
