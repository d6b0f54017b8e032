// Making the layers of a deploy net trainable again.
#pragma once

#include "models/cutting/survey.hpp"

namespace caffe {

// Copies into `layers` their weights from `whole`. `survey` must be of `layers`. Batch
// normalisation is set to depend on the phase, and to update its statistics fast enough for a short
// run. Throws if any weights are missing or quantised.
void TakeWeightsForTraining(const NetParameter& whole, const Survey& survey, NetParameter* layers);

}  // namespace caffe
