#pragma once

#include <string>

#include "base/check.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

// The order of an image's axes, as a `data_format` option gives it. The conversions return views.
class DataFormat {
 public:
  explicit DataFormat(const std::string& name) : channels_last_(name == "NHWC") {
    DOPPIO_REQUIRE(channels_last_ || name == "NCHW",
                   R"(data_format is "{}", but must be "NHWC" or "NCHW".)", name);
  }

  // To (N, C, H, W). Throws if x is not a batch of images.
  graph::Value ToImages(graph::Value x) const {
    DOPPIO_REQUIRE(x.rank() == 4 && x.shape().count(1) > 0, "its bottom is {}, but must be {}.",
                   x.shape(), channels_last_ ? "N x H x W x C" : "N x C x H x W");
    return channels_last_ ? graph::Transpose(x, {0, 3, 1, 2}) : x;
  }
  graph::Value FromImages(graph::Value y) const {
    return channels_last_ ? graph::Transpose(y, {0, 2, 3, 1}) : y;
  }

 private:
  bool channels_last_;
};

}  // namespace caffe
