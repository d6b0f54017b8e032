// Converting nodes to Caffe's own layers, where those are equivalent for every input size.
#pragma once

#include <map>
#include <vector>

#include "exchange/import/operator_layers.hpp"
#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// A node, with what is known around it.
class NodeView : public Attributes {
 public:
  NodeView(const Node& node, const Model& model, const Outlines& outlines)
      : Attributes(node.operator_param()), node(node), model(model), outlines_(outlines) {}

  bool has_input(int index) const { return !InputOf(node, index).empty(); }
  const Shape& shape(int input) const { return outlines_.at(node.input(input)).shape; }
  int rank() const { return shape(0).rank(); }
  // Whether the input is a non-empty floating-point blob that depends on data or weights.
  bool IsActivation(int input) const;
  // Whether the input is a non-empty floating-point constant.
  bool IsWeight(int input) const;
  // See Model::Setting.
  Tensor Setting(int input) const { return model.Setting(InputOf(node, input)); }

  // A layer from the first input to the first output. `options` are those inside its own block. The
  // `weights` are inputs, of which those that are left out are skipped.
  Draft Layer(const char* type, const std::string& options = "",
              const std::vector<int>& weights = {}) const;

  const Node& node;
  const Model& model;

 private:
  const Outlines& outlines_;
};

// Empty if only an Operator layer computes the node exactly. A constant may be a bottom.
using Drafts = std::vector<Draft>;
Drafts CaffeLayersFor(const NodeView& node);

}  // namespace caffe::from_onnx
