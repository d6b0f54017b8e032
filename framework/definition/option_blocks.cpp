#include "framework/definition/option_blocks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include <strings.h>

namespace caffe {
namespace {

constexpr std::string_view kBlockSuffix = "_param";

// The types that read a block, other than the one that it is named after.
const std::map<std::string, std::set<std::string>>& OtherReaders() {
  static const std::map<std::string, std::set<std::string>> kReaders = {
      {"convolution_param",
       {"ConvolutionDepthwise", "Deconvolution", "DepthwiseConvolution", "Im2col"}},
      {"data_param", {"AnnotatedData"}},
      {"loss_param",
       {"InfogainLoss", "MultiBoxLoss", "SigmoidCrossEntropyLoss", "SoftmaxWithLoss"}},
      {"norm_param", {"Normalize"}},
      {"recurrent_param", {"LSTM", "RNN"}},
      {"softmax_param", {"SoftmaxWithLoss"}},
      {"transform_param",
       {"AnnotatedData", "Data", "HDF5Data", "ImageData", "Input", "MemoryData", "WindowData"}},
  };
  return kReaders;
}

// As "inner_product_param" is after InnerProduct.
bool IsNamedAfter(const std::string& block, const std::string& type) {
  std::string stem = block.substr(0, block.size() - kBlockSuffix.size());
  stem.erase(std::remove(stem.begin(), stem.end(), '_'), stem.end());
  return strcasecmp(stem.c_str(), type.c_str()) == 0;
}

}  // namespace

bool IsOptionBlock(const std::string& field) {
  return field.size() > kBlockSuffix.size() &&
         field.substr(field.size() - kBlockSuffix.size()) == kBlockSuffix;
}

bool ReadsBlock(const std::string& type, const std::string& block) {
  const auto others = OtherReaders().find(block);
  return (IsOptionBlock(block) && IsNamedAfter(block, type)) ||
         (others != OtherReaders().end() && others->second.count(type) > 0);
}

}  // namespace caffe
