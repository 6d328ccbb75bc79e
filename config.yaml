# The default study. It needs no download. See docs/config.md for every key.
datasets:
  orl:
    source: orl-sample # or a folder with a folder for each person, or an archive of one
protocol:
  train_per_person: [2, 5]
algorithms: # `facestress list` shows all of them
  pca:
  src:
  src_pca:
  src_combined:
  src_robust:
  svm:
manipulations: # the clean condition always runs
  occlusion: {size: [10, 20, 30, 40]}
  radial: {k: [-0.0005, -0.0003, 0.0003, 0.0005]}
  blur: {window: [5, 10]}
