#pragma once

#include <vector>

namespace caffe {

// The properties of a layer that the analyses of a definition use. They see no type and no name.
struct LayerFacts {
  // For each bottom.
  std::vector<bool> propagate_down;  // As the definition has it; empty if it does not say.
  std::vector<bool> allows_gradient;
  // For each top.
  std::vector<bool> is_loss;

  bool learns = false;  // The layer has a weight whose lr_mult is not 0.
  bool built_in = false;
  bool lowers = false;  // The layer lowers to graph operations. Any other layer is "opaque".
  bool view = false;
  bool inserted = false;  // A Split that the definition does not have.
  bool data_dependent_shape = false;
};

}  // namespace caffe
