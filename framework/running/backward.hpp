#pragma once

#include "framework/running/compile.hpp"
#include "framework/running/segment.hpp"

namespace caffe {

// Runs the backward passes of the segment's layers, from last to first. Layers that ran forward in
// one program also run backward in one. A layer that has not run forward at its bottoms' current
// shapes is compiled with `options`, and uses the current contents of its blobs.
template <typename Dtype>
void RunBackward(const Context& context, const CompileOptions& options, const Progress& progress,
                 Segment<Dtype>* segment);

}  // namespace caffe
