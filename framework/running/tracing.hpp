// From layers to a graph.
#pragma once

#include "framework/running/segment.hpp"
#include "framework/running/trace.hpp"

namespace caffe {

// Lowers the layers in turn, for the shapes that the segment's inputs have now. It reads no data.
template <typename Dtype>
Trace TraceLayers(Segment<Dtype>* segment);

// Gives each top the shape and the type of its value, and each alias its bottom's memory.
template <typename Dtype>
void ShapeTops(const Trace& trace, const Segment<Dtype>& segment);

}  // namespace caffe
