// Holds a layer's Backward to central differences of its Forward.
#pragma once

#include <cstddef>
#include <cstdint>

#include "framework/layer.hpp"

namespace caffe {

struct GradientCheck {
  // The bottoms to check. If empty, all that allow a gradient.
  vector<bool> propagate_down;
  // How many of the tops, from the first, pass a gradient back.
  size_t tops = SIZE_MAX;
  // Of each element's own gradient, so a small wrong gradient fails as a large one does.
  double tolerance = 1e-5;
  // In a larger blob, this many are drawn at random.
  int64_t elements_per_blob = 200;
};

struct GradientReport {
  int64_t compared = 0;
  // Elements where the function has a corner, such as ReLU's at 0, and so no gradient.
  int64_t at_kinks = 0;
  // One sentence for each blob with a wrong gradient.
  vector<string> failures;
};

// Checks the gradient of a random weighted sum of the tops, in the bottoms and in the weights
// whose lr_mult is not 0, unless the layer's kind says that they get none; also that Backward
// overwrites the former and adds to the latter.
// The layer is set up, and may run in place. Its weights end as they were, and its tops as one
// forward pass leaves them; diffs are overwritten.
GradientReport CheckGradients(Layer<double>* layer, const Blobs<double>& bottom,
                              const Blobs<double>& top, const GradientCheck& options = {});

}  // namespace caffe
