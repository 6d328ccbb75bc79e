# Chen, Liu and Zeng, "Robustness of Face Recognition to Image Manipulations" (2018).
# To run on local data, give paths as the sources.
datasets:
  lfw: # their figures 6 and 8 to 10
    source: lfw
    min_images: 20
    max_images: 20
    protocol: {train_per_person: [3, 10, 15, 19], training_accuracy: true}
    algorithms: [pca, src, src_pca, src_combined, src_robust, svm, dlib_resnet, fusion]
    manipulations: [occlusion, radial, blur]
  lfw-dfi: # DFI is costly, so it has five probes a person
    source: lfw
    min_images: 20
    max_images: 20
    # Save https://www.cs.columbia.edu/CAVE/databases/pubfig/download/lfw_attributes.txt here.
    attributes: lfw_attributes.txt
    protocol: {probes_per_person: 5}
    algorithms: [pca, src, src_pca, src_combined, src_robust, svm, dlib_resnet, vgg16_imagenet]
    manipulations: [dfi]
  lfw-funneled: # figure 11: funneled, and not aligned again
    source: lfw-funneled
    align: centre
    min_images: 20
    max_images: 20
    algorithms: [pca, src, src_pca, src_combined, src_robust, svm, dlib_resnet]
    manipulations: []
  lfw-all: # figure 7: every photo of the same people
    source: lfw
    min_images: 20
    protocol: {train_per_person: [3, 15]}
    algorithms: [cropped]
    manipulations: []
  lfw-uncropped:
    source: lfw
    align: none
    min_images: 20
    protocol: {train_per_person: [3, 15]}
    algorithms: [uncropped]
    manipulations: []
protocol:
  train_per_person: [15]
algorithms:
  pca:
  src:
  src_pca:
  src_combined:
  src_robust:
  svm:
  dlib_resnet: {k: 5} # the report's own network is vgg_face, which is for non-commercial research
  vgg16_imagenet: {k: 5}
  fusion: {fuse: [src, dlib_resnet]}
  cropped: {use: dlib_resnet, classifier: [knn, mean], k: [1, 3, 5, 7]}
  uncropped: {use: dlib_resnet, template: whole, classifier: [knn, mean], k: [1, 3, 5, 7]}
manipulations:
  occlusion: {size: [10, 20, 30, 40]}
  radial: {k: [-0.0005, -0.0003, -0.00015, 0.00015, 0.0003, 0.0005]}
  blur: {window: [5, 10]}
  dfi: {edit: [senior, mustache, control]}
report:
  train_per_person: 15
