#pragma once

#include <memory>

#include "framework/running/compile.hpp"
#include "framework/running/segment.hpp"

namespace caffe {

// Runs a program that was compiled for this segment, and stores the tape in its layers. Tops that
// are not kept cannot be read afterwards. After an error, the tops not yet written are zero.
template <typename Dtype>
void RunForward(const std::shared_ptr<ForwardProgram>& forward, const Context& context,
                const Progress& progress, Segment<Dtype>* segment);

}  // namespace caffe
