#pragma once

#include <cstddef>
#include <memory>

namespace caffe {

class Device;

// Provides the memory of tensors. Any thread may call an allocator, and every tensor keeps its
// allocator alive.
class Allocator {
 public:
  static constexpr size_t kAlignment = 64;

  virtual ~Allocator() = default;
  // Uninitialised memory, aligned to kAlignment. Throws Error when there is not enough.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* memory, size_t bytes) noexcept = 0;
  // The device that the memory is on, or null for the host.
  virtual Device* device() const { return nullptr; }
};

// The process's heap: for weights, and whatever else outlives a step.
const std::shared_ptr<Allocator>& HeapAllocator();

// Throws if `bytes` plus the tensors on the heap exceed MemoryLimit(). Without this check the
// system would grant the allocation, and kill the process when the memory is first used.
void RequireMemory(size_t bytes);

}  // namespace caffe
