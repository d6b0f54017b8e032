// Where a layer's weights come from.
#pragma once

#include <string>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace builder {

// The file at `path` if that is set, else `values` if they are defined, else `filler`.
struct WeightSource {
  std::string path;
  Tensor values;
  FillerParameter filler;

  bool is_filler() const { return path.empty() && !values.defined(); }
};

// A .npy array in Caffe's shape, of any element type and order. It is read when the net is built.
WeightSource Npy(const std::string& path);
// A copy of `values`.
WeightSource Values(const Tensor& values);

WeightSource Filled(const FillerParameter& filler);
WeightSource Constant(float value);
WeightSource Uniform(float min, float max);
WeightSource Gaussian(float std, float mean = 0);
WeightSource Xavier();
WeightSource Msra();

}  // namespace builder
}  // namespace caffe
