#pragma once

#include <cstdint>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// One batch normalization, ReLU and convolution of a DenseBlock.
struct DenseStage {
  static constexpr double kEps = 1e-5;

  int64_t inputs;
  int64_t outputs;
  int64_t kernel;  // Its height and width. The padding keeps the size of the image.

  // Positions among the layer's weights.
  int filters;
  int factor;
  int bias;
  int mean;
  int variance;
};

// The stages of each transition, in the order that they run, for a bottom of `channels`.
std::vector<std::vector<DenseStage>> DenseTransitions(const DenseBlockParameter& options,
                                                      int64_t channels);

}  // namespace caffe
