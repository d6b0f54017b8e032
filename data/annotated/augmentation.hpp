#pragma once

#include "base/random.hpp"
#include "base/tensor.hpp"
#include "data/annotated/sampling.hpp"
#include "data/annotated/window.hpp"
#include "data/transformation.hpp"

namespace caffe {

// What an AnnotatedData layer does to an image and its objects: distort, expand, sample a crop,
// resize, subtract the mean and scale, crop, mirror. Any number of threads may share one.
class Augmentation {
 public:
  // Gives images of `type`. Throws on options out of range.
  Augmentation(const LayerParameter& layer, ElementType type);

  ColorMode color_mode() const { return levels_.color_mode(); }

  // Returns (C, H, W), and keeps in `objects` only those that are visible in the result.
  Tensor Apply(Image image, AnnotatedObjects* objects, Random random) const;

 private:
  // The expanded canvas that the image is placed on, in the image's pixel coordinates.
  Window Expansion(const Image& image, Random* random) const;
  Image ExpandAndSample(Image image, AnnotatedObjects* objects, Random* random) const;
  Tensor CropAndMirror(const Tensor& tensor, AnnotatedObjects* objects, Random* random) const;
  void Follow(const Box& frame, AnnotatedObjects* objects) const;

  TransformationParameter transform_;
  AnnotatedDataParameter samplers_;
  Phase phase_;
  Transformation levels_;  // Only the mean and the scale.
};

}  // namespace caffe
