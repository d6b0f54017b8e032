// The shapes and types of a net's blobs, as functions of its input sizes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/net.hpp"

namespace caffe::to_onnx {

// A dimension is a size that the user of a model chooses, such as the batch size. A set of them has
// one bit for each.
using Dimensions = uint64_t;
constexpr Dimensions kAllDimensions = ~Dimensions{0};
constexpr size_t kMaxDynamicDimensions = 64;

struct SizeOutline {
  int64_t present;         // kFree if it depends on the data.
  Dimensions follows = 0;  // The dimensions that this size depends on.
  Dimensions differs = 0;  // The dimensions that this size is not equal to.
};

struct BlobOutline {
  bool is_foreseen = true;
  // Unset, as are the sizes, if the blob's shape is known only after a pass and the net failed to
  // run.
  std::optional<ElementType> type;
  std::vector<SizeOutline> sizes;
};

struct Outlines {
  // With kFree for the sizes that depend on the data or on a dimension in `free`.
  std::optional<Shape> ShapeOf(int blob, Dimensions free) const;
  // The name of the dimension that the size is equal to, or "".
  std::string NameOfSize(int blob, int axis, Dimensions free) const;

  std::vector<BlobOutline> blobs;
  std::vector<std::string> dimension_names;
};

// The result has no dimensions yet. If some blobs have no shape before a forward pass, runs one to
// find their types and ranks.
Outlines OutlinesOf(Net<float>* net);

}  // namespace caffe::to_onnx
