// In Caffe a view shares its bottom's memory, so an in-place layer on either one overwrites both.
#pragma once

#include <vector>

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::strict {

// How a layer's blobs are used by the layers after it.
struct BlobUse {
  std::vector<bool> is_output;  // For each top.
  bool overwritten = false;     // A layer runs in place on a top or a bottom, or on a view of one.
};

// For each layer.
std::vector<BlobUse> BlobUses(const NetParameter& net);

// Whether an added layer has made x as a view.
bool IsView(const compose::Operand& x, const compose::NetBuilder& net);

}  // namespace caffe::strict
