#include "base/allocator.hpp"

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include <sys/mman.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

std::atomic<size_t> heap_bytes = 0;

// A freed block of glibc's posix_memalign is too small for the next one of its size, which needs
// room to align. So blocks that come and go with each pass, such as a NumPy view's, are aligned
// here.
bool IsAlignedByHand(size_t bytes) { return bytes >= (size_t{64} << 10) && bytes < kHugePage; }

// Null if there is no memory. The byte before the result says how far into its block that is.
void* AllocateAndAlign(size_t bytes) {
  auto* const block = static_cast<unsigned char*>(std::malloc(bytes + Allocator::kAlignment));
  if (block == nullptr) {
    return nullptr;
  }
  const size_t offset =
      Allocator::kAlignment - reinterpret_cast<uintptr_t>(block) % Allocator::kAlignment;
  block[offset - 1] = offset;
  return block + offset;
}

class Heap : public Allocator {
 public:
  void* Allocate(size_t bytes) override {
    RequireMemory(bytes);
    void* memory = nullptr;
    // Weights are read once a pass, end to end, which huge pages make markedly faster.
    const bool huge = bytes >= kHugePage;
    if (IsAlignedByHand(bytes)) {
      memory = AllocateAndAlign(bytes);
    } else if (posix_memalign(&memory, huge ? kHugePage : kAlignment,
                              std::max(bytes, kAlignment)) != 0) {
      memory = nullptr;
    }
    DOPPIO_REQUIRE(memory != nullptr, "out of memory: cannot allocate {}.", ByteSize(bytes));
    if (huge) {
      madvise(memory, bytes, MADV_HUGEPAGE);
    }
    heap_bytes += bytes;
    return memory;
  }

  void Free(void* memory, size_t bytes) noexcept override {
    auto* const first = static_cast<unsigned char*>(memory);
    std::free(IsAlignedByHand(bytes) ? first - first[-1] : first);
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
