// Reading the bottoms of a classification metric: a layer that compares scores with class labels,
// as Accuracy does.
#pragma once

#include <cstdint>

#include "proto/caffe.pb.h"

namespace caffe {

// The last such layer, since earlier ones belong to auxiliary heads; or null.
const LayerParameter* ClassificationMetricOf(const NetParameter& net);

// Whether `label` is one of the classes, and not one that `judge` ignores.
bool IsEvaluatedLabel(float label, int64_t classes, const LayerParameter& judge);

}  // namespace caffe
