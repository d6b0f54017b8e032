#include "finetune/head_layers.hpp"

#include <fmt/format.h>

namespace caffe {

builder::Graph Normalized(const builder::Convolution& convolution, const std::string& name) {
  const std::string in_place = fmt::format("top: '{}'", name);
  return convolution.NoBias().Named(name)
         << builder::BatchNorm()
                .Named(name + ".norm")
                .Options(in_place + "batch_norm_param { moving_average_fraction: 0.9 }")
         << builder::Scale().Named(name + ".scale").Options(in_place)
         << builder::Relu().Named(name + ".relu").Options(in_place);
}

}  // namespace caffe
