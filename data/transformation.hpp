#pragma once

#include <string>

#include "base/random.hpp"
#include "base/tensor.hpp"
#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Applies `transform_param` to one item: resize, crop, change the colours, subtract the mean,
// scale, mirror, erase. Immutable, so any number of threads may share one.
//
// An item is (C, H, W), or (H, W) with one channel. With any other number of axes the first is the
// channels, and there is no cropping or mirroring.
class Transformation {
 public:
  // Gives results of `type`. A relative mean_file may lie beside the file `definition`.
  Transformation(const TransformationParameter& param, Phase phase, ElementType type,
                 const std::string& definition = "");

  ElementType type() const { return type_; }
  // How to decode an encoded record.
  ColorMode color_mode() const;
  // (C, H, W) for a mean_file; (C, 1, 1) or (1, 1, 1) otherwise.
  const Tensor& mean() const { return mean_; }

  // Throws if the options do not fit an item of this shape.
  Shape ResultShape(const Shape& item) const;
  // What a random crop of this item depends on, besides the stream and the options: the rows and
  // columns that it may move by, or those of the image for random_resized_crop. Else zeros.
  Shape CropMargins(const Shape& item) const;
  // `result` has the plain layout. The same arguments give the same result.
  void Apply(const Tensor& item, Random random, const Tensor& result) const;

 private:
  bool crops_at_random_scale() const { return phase_ == TRAIN && param_.has_random_resized_crop(); }
  // The shape of a (C, H, W) image after the resize and before the crop.
  Shape ResizedShape(const Shape& tensor) const;
  void CheckChannels(int64_t channels) const;
  Tensor Resized(const Tensor& tensor, Random* random) const;
  Tensor Recoloured(Tensor tensor, Random* random) const;
  void Standardize(const Tensor& tensor, const Tensor& mean, bool mirror,
                   const Tensor& result) const;

  TransformationParameter param_;
  Phase phase_;
  ElementType type_;
  Tensor mean_;
};

}  // namespace caffe
