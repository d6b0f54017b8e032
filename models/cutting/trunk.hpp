// Where a net's features end and its head begins.
#pragma once

#include "models/cutting/survey.hpp"

namespace caffe {

// The layers up to position `last`, less those that its first top does not depend on.
NetParameter LayersUpTo(const NetParameter& layers, int last);

// The layers before the head, of which the last gives the features. The head is what fine-tuning
// added, or else the classifier: the last matrix or filters of a net that ends in a vector. A net
// with neither ends in its features, or if it is a detector has them in its coarsest map.
NetParameter TrunkOf(const NetParameter& layers, const ImagesBlob& images);

}  // namespace caffe
