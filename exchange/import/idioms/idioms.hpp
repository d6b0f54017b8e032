// Exporters decompose an operator that their opset lacks. These functions fuse such patterns
// (idioms) back into one operator.
#pragma once

#include <vector>

#include "exchange/import/idioms/patterns.hpp"

namespace caffe::from_onnx {

// Replaces each idiom by its operator, and removes the nodes that were only its parts.
void RecognizeIdioms(const Outlines& outlines, Model* model);

// Matches an idiom that ends in `last`. Returns the replacement nodes, of which the final one
// produces last's output, or none if there is no match. May add constants to the model.
using Nodes = std::vector<Node>;
using Idiom = Nodes (*)(const Node& last, const GraphIndex& graph, Model* model);

// A node of `op` with last's output, in the same module.
Node StandInFor(const Node& last, const char* op, const Names& inputs);

// activations.cpp
Nodes AsGelu(const Node& last, const GraphIndex& graph, Model* model);
Nodes AsSwish(const Node& last, const GraphIndex& graph, Model* model);
// The Softmax of old opsets, where it is over the last axis.
Nodes AsSoftmax(const Node& last, const GraphIndex& graph, Model* model);

// norms.cpp. These three use a scale of 1 if the idiom has none.
Nodes AsLayerNormalization(const Node& last, const GraphIndex& graph, Model* model);
Nodes AsRmsNormalization(const Node& last, const GraphIndex& graph, Model* model);
Nodes AsGroupNormalization(const Node& last, const GraphIndex& graph, Model* model);
// The Mul and the Add after one of those.
Nodes AsAffineNormalization(const Node& last, const GraphIndex& graph, Model* model);

// shapes.cpp: a selection of the sizes that a Shape node gives.
Nodes AsShape(const Node& last, const GraphIndex& graph, Model* model);

// attention.cpp: a Transpose of the last two axes, between Reshapes that merge and split the
// others.
Nodes AsTranspose(const Node& last, const GraphIndex& graph, Model* model);
Nodes AsAttention(const Node& last, const GraphIndex& graph, Model* model);

}  // namespace caffe::from_onnx
