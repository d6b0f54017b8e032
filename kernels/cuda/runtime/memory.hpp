// Where a GPU's arenas get their regions.
#pragma once

#include <memory>

#include "base/allocator.hpp"
#include "kernels/cuda/runtime/queue.hpp"

namespace caffe::kernels::cuda {

// The GPU's own memory. Running out is an error that says how much there is.
std::shared_ptr<Allocator> GpuMemory(Device* device, Queue* queue);

// Memory of the host that a GPU copies to and from by itself.
std::shared_ptr<Allocator> PinnedMemory(Queue* queue);

}  // namespace caffe::kernels::cuda
