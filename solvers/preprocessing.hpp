// How a net's data layers prepare images, in the form that its saved weights keep.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Whether a blob of this shape can hold images: N x 1 x H x W, or N x 3 x H x W.
bool HoldsImages(const Shape& shape);

// Whether the layer says how the images in its first top are prepared.
bool PreparesImages(const LayerParameter& layer);

// What such a layer does in the TEST phase. A crop is given as crop_h and crop_w. The size of a
// database's records, or else their shorter side, if they share it, stands for the resize that made
// them. A file that is absent is no error: the size then stays unset, and mean_file is left in
// place of the mean.
Preprocessing PreprocessingOf(const LayerParameter& layer);

// Gives all of a solver's nets the preprocessing of the first test net that has any, or else that
// of the training net.
template <typename Dtype>
void RecordPreprocessing(Net<Dtype>* train_net, const vector<shared_ptr<Net<Dtype>>>& test_nets);

}  // namespace caffe
