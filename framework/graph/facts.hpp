#pragma once

#include <vector>

namespace caffe {

// All that the passes know of a layer: what it declared, with no type and no name.
struct LayerFacts {
  // For each bottom.
  std::vector<bool> propagate_down;  // As the definition has it; empty if it does not say.
  std::vector<bool> allows_gradient;
  // For each top.
  std::vector<bool> is_loss;

  bool learns = false;  // It has a weight whose lr_mult is not 0.
  bool backward_reads_inputs = true;
  bool backward_reads_outputs = true;
  bool view = false;
  bool built_in = false;  // So it writes all its tops at each pass.

  // The parts that it can play in a fused step.
  bool takes_epilogue = false;
  bool trains_epilogue = false;
  bool channel_affine = false;
  bool sum_of_two = false;
  bool elementwise = false;
  bool joins_channels = false;
};

}  // namespace caffe
