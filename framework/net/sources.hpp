// Checks and synchronises a net's data layers against the losses that read them.
#pragma once

namespace caffe {

template <typename Dtype>
class Net;

// For a net whose layers are set up. Layers that each give a part of one example, such as an image
// and its mask, are made to draw the same random choices. Throws if a loss or a metric would read
// labels that a source lacks, or targets that do not correspond to its predictions.
template <typename Dtype>
void MatchSourcesToLosses(const Net<Dtype>& net);

}  // namespace caffe
