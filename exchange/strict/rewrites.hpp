#pragma once

#include <string>

#include "exchange/strict/compose/net_builder.hpp"
#include "framework/layer.hpp"

namespace caffe::strict {

// A layer of the original net, to be rewritten into the new one.
struct Original {
  Layer<float>& layer;
  LayerParameter param;  // As it was written, with its weights inside.
  compose::OperandList bottoms;
  std::vector<Shape> tops;

  const compose::Operand& x() const { return bottoms[0]; }
};

// Adds what computes the layer's one top, and returns that. Or, for a layer that needs no more than
// a change to its `param`, makes the change and returns an undefined operand.
using Rewrite = compose::Operand (*)(Original&, compose::NetBuilder&);

// Null if there is none for the type, or if the target takes it as it is.
Rewrite RewriteFor(const std::string& type, const compose::Target& target);

}  // namespace caffe::strict
