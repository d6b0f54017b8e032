// Checks a layer's Backward against central finite differences of its Forward.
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
  // Relative to each element's gradient, so that a small wrong gradient fails as a large one does.
  double tolerance = 1e-5;
  // In a larger blob, only this many elements are checked, chosen at random.
  int64_t elements_per_blob = 200;
};

struct GradientReport {
  int64_t compared = 0;
  // Elements at which the function is not differentiable, such as ReLU at 0.
  int64_t at_kinks = 0;
  // One sentence for each blob with a wrong gradient.
  vector<string> failures;
};

// Checks the gradient of a random weighted sum of the tops with respect to the bottoms and to the
// weights whose lr_mult is not 0, except where the layer's kind says that there is no true
// gradient. Also checks that Backward overwrites the bottoms' diffs and adds to the weights' diffs.
// The layer must be set up, and may run in place. Afterwards its weights are unchanged, its tops
// hold the result of one forward pass, and the diffs are overwritten.
GradientReport CheckGradients(Layer<double>* layer, const Blobs<double>& bottom,
                              const Blobs<double>& top, const GradientCheck& options = {});

}  // namespace caffe
