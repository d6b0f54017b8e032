// Which sizes of a net need not be fixed in ONNX. They are found by trial: the net is reshaped to
// another batch size, and if every layer accepts that, the sizes that changed are free.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "framework/net.hpp"

namespace caffe::to_onnx {

struct FreeSizes {
  // For each blob, with kFree for a free size.
  std::vector<Shape> shapes;
  // By blob and axis, for the free sizes that are just those of an input: "batch" or "steps".
  std::map<std::pair<int, int>, std::string> names;
};

// With `free_batch` false, only the sizes that depend on the data are free. The net ends as it was.
FreeSizes FindFreeSizes(Net<float>* net, bool free_batch);

}  // namespace caffe::to_onnx
