// From layers that were deployed to layers that can be trained again.
#pragma once

#include "models/cutting/survey.hpp"

namespace caffe {

// Gives `layers`, which `survey` is of, the weights that they have in `whole`. Batch normalisation
// then follows the phase, and its statistics keep up with a short run. Throws if any weights are
// missing, or are quantised.
void TakeWeightsForTraining(const NetParameter& whole, const Survey& survey, NetParameter* layers);

}  // namespace caffe
