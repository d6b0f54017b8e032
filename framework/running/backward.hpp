#pragma once

#include "framework/running/compile.hpp"
#include "framework/running/segment.hpp"

namespace caffe {

// The backward passes of the segment's layers, from the last to the first. Layers that ran forward
// in one program go backward in one. A layer that has not run forward at its bottoms' present
// shapes starts from its blobs as they are, with `options`.
template <typename Dtype>
void RunBackward(const Context& context, const CompileOptions& options, const Progress& progress,
                 Segment<Dtype>* segment);

}  // namespace caffe
