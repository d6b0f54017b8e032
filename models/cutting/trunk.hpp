// Where a net's features end and its head begins.
#pragma once

#include "models/cutting/survey.hpp"

namespace caffe {

// The layers up to position `last`, less those that its first top does not depend on.
NetParameter LayersUpTo(const NetParameter& layers, int last);

// The layers before the head; the last of them outputs the features. The head is what fine-tuning
// added, or else the classifier: the last matrix or filters of a net that ends in a vector. In a
// net with neither, the features are its output, or for a detector its coarsest feature map.
NetParameter TrunkOf(const NetParameter& layers, const ImagesBlob& images);

}  // namespace caffe
