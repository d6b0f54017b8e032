// Building blocks shared by the heads of several tasks.
#pragma once

#include <string>

#include "builder/nodes.hpp"

namespace caffe {

// The convolution, with batch normalisation and a ReLU. The result is the blob `name`.
builder::Graph Normalized(const builder::Convolution& convolution, const std::string& name);

}  // namespace caffe
