// Lowers layers to a graph.
#pragma once

#include <exception>

#include "framework/running/segment.hpp"
#include "framework/running/trace.hpp"

namespace caffe {

// Thrown if a layer cannot be lowered without its bottoms' data. Its `reads_data()` is then true.
struct NeedsData : std::exception {};

// Lowers the layers in order, using the current shapes of the segment's inputs, and the elements of
// those inputs that depend only on shapes and constants. May throw NeedsData.
template <typename Dtype>
Trace TraceLayers(Segment<Dtype>* segment);

// The same for one layer that is about to run. The trace is right only for this pass.
template <typename Dtype>
Trace TraceWithData(Segment<Dtype>* segment);

// Sets as much of one layer's tops as can be inferred before the layer runs.
template <typename Dtype>
void InferTops(Segment<Dtype>* segment);

// Gives each top the shape and the type of its value, and each alias its bottom's memory.
template <typename Dtype>
void ShapeTops(const Trace& trace, const Segment<Dtype>& segment);

}  // namespace caffe
