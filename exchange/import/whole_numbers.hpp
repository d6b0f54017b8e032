#pragma once

#include <set>
#include <string>

#include "exchange/import/node.hpp"

namespace caffe::from_onnx {

// Which of a model's values are integers or booleans. Blobs hold real numbers, which serve for
// those until something should round.
class WholeNumbers {
 public:
  void Add(const std::string& value) { values_.insert(value); }
  bool Has(const std::string& value) const { return values_.count(value) > 0; }

  // Notes the outputs of a node that becomes layers. Throws if it rounds.
  void Follow(const onnx::NodeProto& proto, const Node& node);

 private:
  std::set<std::string> values_;
};

}  // namespace caffe::from_onnx
