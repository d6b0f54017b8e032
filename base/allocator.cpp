#include "base/allocator.hpp"

#include <cstdlib>

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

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
    return memory;
  }

  void Free(void* memory, size_t bytes) noexcept override { std::free(memory); }
};

size_t InstalledMemory() {
  struct sysinfo info = {};
  return sysinfo(&info) == 0 ? (info.totalram + info.totalswap) * info.mem_unit : SIZE_MAX;
}

}  // namespace

const std::shared_ptr<Allocator>& HeapAllocator() {
  static const std::shared_ptr<Allocator> heap = std::make_shared<Heap>();
  return heap;
}

void RequireMemory(size_t bytes) {
  static const size_t installed = InstalledMemory();
  DOPPIO_REQUIRE(bytes <= installed, "out of memory: this needs {}, and the machine has {}.",
                 ByteSize(bytes), ByteSize(installed));
}

}  // namespace caffe
