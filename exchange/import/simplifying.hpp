// Passes that do not change the outputs, for any input size.
#pragma once

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// Makes the node and its subgraphs read the replacement values instead of the old ones.
using Replacements = std::map<Name, Name>;
void ReplaceReads(const Replacements& replacements, Node* node);

// Removes unused nodes and constants, and a node's trailing outputs that nothing reads.
void RemoveUnused(Model* model);

void RemoveIdentities(Model* model);

// Folds small constants, drops casts that change nothing, and computes equal nodes once.
void Simplify(const Outlines& outlines, Model* model);

}  // namespace caffe::from_onnx
