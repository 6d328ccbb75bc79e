# Cherradi, "Face Recognition using PCA vs Deep Learning" (2020): the second half.
# To run on local data, give paths as the source and the pairs.
datasets:
  lfw:
    source: lfw
    pairs: lfw # LFW's ten folds. They also use the people whom min_images keeps out.
    detector: yunet
    min_images: 10
    max_images: 10
protocol:
  train_per_person: [5] # half of each person's photos
  strangers: 0.15
algorithms:
  pca:
  dlib_resnet: {classifier: [knn, svm]} # the article also tried openface
  edgeface: {flip: true} # its weights are not for commercial use
  tuned: {use: dlib_resnet, triplet: true}
report:
  extras: [tsne]
