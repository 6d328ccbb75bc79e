# Cherradi, "Face Recognition using PCA vs Deep Learning" (2020): the first half.
# To run on local data, give a path as the source.
datasets:
  olivetti:
    source: olivetti
protocol:
  train_per_person: [7] # of 10
  split: random
  repeats: 10
algorithms:
  pca_lda: {size: 64}
  pca_logistic: {size: 64}
  pca_bayes: {size: 64}
  pca_knn: {size: 64}
  pca_tree: {size: 64}
  pca_svm: {size: 64}
  chosen: {use: pca_svm, size: 64, components: auto} # by cross-validation inside the gallery
  dlib_resnet: {k: 5}
  vgg16_imagenet: {k: 5}
  svm_on: {use: pca_svm, size: 64, components: [5, 10, 20, 40, 80, 160]}
report:
  extras: [eigenfaces, confusion]
