// From layers to a graph.
#pragma once

#include <exception>

#include "framework/running/segment.hpp"
#include "framework/running/trace.hpp"

namespace caffe {

// Thrown where a layer cannot be lowered without its bottoms' data. It then `reads_data()`.
struct NeedsData : std::exception {};

// Lowers the layers in turn, for the shapes that the segment's inputs have now, and the elements of
// those that are foreseen. Throws NeedsData.
template <typename Dtype>
Trace TraceLayers(Segment<Dtype>* segment);

// The same for one layer that is about to run. The trace is right only for this pass.
template <typename Dtype>
Trace TraceWithData(Segment<Dtype>* segment);

// Gives the tops of one layer all that can be known of them before it runs.
template <typename Dtype>
void InferTops(Segment<Dtype>* segment);

// Gives each top the shape and the type of its value, and each alias its bottom's memory.
template <typename Dtype>
void ShapeTops(const Trace& trace, const Segment<Dtype>& segment);

}  // namespace caffe
