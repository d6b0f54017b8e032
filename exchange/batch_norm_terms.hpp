#pragma once

#include "base/tensor.hpp"
#include "framework/layer.hpp"

namespace caffe {

// What a BatchNorm or BN layer of any fork computes:
// y = (x - mean) / sqrt(variance + eps) * factor + bias, with one number of each for a channel.
struct BatchNormTerms {
  bool uses_batch_statistics =
      false;            // Uses the batch's statistics instead of `mean` and `variance`.
  bool learns = false;  // If false, `factor` is all 1 and `bias` is all 0.
  float eps = 0;
  Tensor mean;
  Tensor variance;
  Tensor factor;
  Tensor bias;
};

// For a layer that is set up.
BatchNormTerms BatchNormTermsOf(Layer<float>& layer);

}  // namespace caffe
