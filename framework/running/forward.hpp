#pragma once

#include <memory>

#include "framework/running/compile.hpp"
#include "framework/running/segment.hpp"

namespace caffe {

// Runs a program that was compiled for this segment, and gives its layers their tape. The tops that
// are not kept cannot be read afterwards. Those that an error left unwritten are zero.
template <typename Dtype>
void RunForward(const std::shared_ptr<ForwardProgram>& forward, const Context& context,
                const Progress& progress, Segment<Dtype>* segment);

}  // namespace caffe
