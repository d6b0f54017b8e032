// The image preprocessing of a net's data layers, in the form that is saved with its weights.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Whether a blob of this shape can hold images: N x 1 x H x W, or N x 3 x H x W.
bool HoldsImages(const Shape& shape);

// Whether the layer defines the preprocessing of the images in its first top.
bool PreparesImages(const LayerParameter& layer);

// The preprocessing of such a layer in the TEST phase. A crop is given as crop_h and crop_w. For a
// database, the resize is inferred from the records: their common size, or else their common
// shorter side. A missing file is not an error: the size then stays unset, and mean_file is kept
// instead of the mean values.
Preprocessing PreprocessingOf(const LayerParameter& layer);

// Gives all of a solver's nets the preprocessing of the first test net that has any, or else that
// of the training net.
template <typename Dtype>
void RecordPreprocessing(Net<Dtype>* train_net, const vector<shared_ptr<Net<Dtype>>>& test_nets);

}  // namespace caffe
