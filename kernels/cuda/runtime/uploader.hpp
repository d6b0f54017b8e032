#pragma once

#include <deque>
#include <memory>

#include "base/tensor.hpp"
#include "kernels/cuda/runtime/event.hpp"

namespace caffe::kernels::cuda {

// Copies to a GPU while it computes.
//
// The target's memory may still be in use by work that is queued. So the bytes go, piece by piece,
// into pinned memory, from there on a stream of their own into a landing place on the GPU, and only
// then, in their turn, to the target.
class Uploader {
 public:
  // The first gives memory that no queued work uses.
  Uploader(std::shared_ptr<Allocator> unused_gpu_memory, std::shared_ptr<Allocator> pinned_memory);

  // `from` is free for other uses on return. One thread at a time calls this.
  void Upload(const void* from, size_t bytes, void* to, cudaStream_t queue);

 private:
  struct Slot {
    Tensor pinned;
    Tensor landing;
    Event landed;
    Event emptied;
  };

  const Slot& FreeSlot();

  std::shared_ptr<Allocator> gpu_memory_;
  std::shared_ptr<Allocator> pinned_memory_;
  cudaStream_t stream_ = nullptr;
  std::deque<Slot> slots_;  // The one used longest ago comes first.
};

}  // namespace caffe::kernels::cuda
