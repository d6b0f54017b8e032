// Which layer type reads which block of options.
#pragma once

#include <string>

namespace caffe {

// Whether `field` of LayerParameter is a block of options, as "relu_param" is.
bool IsOptionBlock(const std::string& field);

// Whether the built-in `type` reads that block.
bool ReadsBlock(const std::string& type, const std::string& block);

}  // namespace caffe
