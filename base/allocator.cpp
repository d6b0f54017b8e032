#include "base/allocator.hpp"

#include <atomic>
#include <cstdlib>

#include <sys/mman.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

std::atomic<size_t> heap_bytes = 0;

class Heap : public Allocator {
 public:
  void* Allocate(size_t bytes) override {
    RequireMemory(bytes);
    void* memory = nullptr;
    // Weights are read once a pass, end to end, which huge pages make markedly faster.
    const bool huge = bytes >= kHugePage;
    DOPPIO_REQUIRE(
        posix_memalign(&memory, huge ? kHugePage : kAlignment, std::max(bytes, kAlignment)) == 0,
        "out of memory: cannot allocate {}.", ByteSize(bytes));
    if (huge) {
      madvise(memory, bytes, MADV_HUGEPAGE);
    }
    heap_bytes += bytes;
    return memory;
  }

  void Free(void* memory, size_t bytes) noexcept override {
    std::free(memory);
    heap_bytes -= bytes;
  }
};

}  // namespace

const std::shared_ptr<Allocator>& HeapAllocator() {
  static const std::shared_ptr<Allocator> heap = std::make_shared<Heap>();
  return heap;
}

void RequireMemory(size_t bytes) {
  const size_t limit = MemoryLimit();
  DOPPIO_REQUIRE(bytes <= limit, "out of memory: this needs {}, and the process may use {}.",
                 ByteSize(bytes), ByteSize(limit));
  const size_t held = heap_bytes;
  DOPPIO_REQUIRE(held <= limit - bytes,
                 "out of memory: this needs {} beside the {} in use, and the process may use {}.",
                 ByteSize(bytes), ByteSize(held), ByteSize(limit));
}

}  // namespace caffe
