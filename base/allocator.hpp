#pragma once

#include <cstddef>
#include <memory>

namespace caffe {

class Device;

// Where tensors get their memory. Any thread may call an allocator, and every tensor keeps its
// own alive.
class Allocator {
 public:
  static constexpr size_t kAlignment = 64;

  virtual ~Allocator() = default;
  // Uninitialised memory, aligned to kAlignment. Throws Error when there is not enough.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* memory, size_t bytes) noexcept = 0;
  // Whose memory it is: null for the host's.
  virtual Device* device() const { return nullptr; }
};

// The process's heap: for weights, and whatever else outlives a step.
const std::shared_ptr<Allocator>& HeapAllocator();

// Throws if `bytes` and the tensors on the heap are together more than MemoryLimit(). The system
// would grant the request all the same, and kill the process on first use.
void RequireMemory(size_t bytes);

}  // namespace caffe
