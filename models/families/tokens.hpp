// Layers on a transformer's tokens, which are batch x tokens x features.
#pragma once

#include <string>

#include "builder/nodes.hpp"

namespace caffe::families {

// The first token of each item, as batch x features.
builder::AnyLayer ClassToken();
builder::AnyLayer MeanOfTokens();
// All but the first `skipped`.
builder::AnyLayer TokensAfter(int64_t skipped);
// The same tokens, arranged as a feature map: a blob `name` of batch x features x side x side.
builder::Graph TokensAsMap(const std::string& name, int64_t skipped, int side);

}  // namespace caffe::families
