#include "base/arena.hpp"

#include <algorithm>
#include <utility>

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

// Regions are address space: only the pages that get used cost memory.
constexpr size_t kSmallestRegion = size_t{256} << 20;
// Huge pages pay off for large nets; a small one stays within this much of ordinary pages.
constexpr size_t kOrdinaryPages = size_t{4} << 20;
constexpr size_t kSmallestBorrowed = size_t{32} << 20;
// What a GPU's libraries ask of their buffers.
constexpr size_t kDeviceAlignment = 256;

}  // namespace

Arena::Arena(std::shared_ptr<Allocator> source)
    : source_(std::move(source)), alignment_(kDeviceAlignment) {}

Arena::~Arena() {
  for (const Range& region : regions_) {
    if (source_ != nullptr) {
      source_->Free(region.start, region.size);
    } else {
      munmap(region.start, region.size);
    }
  }
}

void* Arena::Allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (source_ == nullptr) {
    RequireMemory(std::max(bytes, in_use_ + bytes));
  }
  const size_t size = Padded(bytes);
  auto best = free_.end();
  for (auto range = free_.begin(); range != free_.end(); ++range) {
    if (range->size >= size && (best == free_.end() || range->size < best->size)) {
      best = range;
    }
  }
  if (best == free_.end()) {
    best = Grow(size);
  }
  char* const memory = best->start;
  *best = {memory + size, best->size - size};
  if (best->size == 0) {
    free_.erase(best);
  }
  ASAN_POISON_MEMORY_REGION(memory + bytes, size - bytes);
  in_use_ += size;
  peak_ = std::max(peak_, in_use_);
  return memory;
}

void Arena::Free(void* memory, size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  Range freed = {static_cast<char*>(memory), Padded(bytes)};
  ASAN_UNPOISON_MEMORY_REGION(freed.start + bytes, freed.size - bytes);
  in_use_ -= freed.size;
  auto next = FreeRangeAfter(freed.start);
  if (next != free_.end() && freed.start + freed.size == next->start) {
    freed.size += next->size;
    next = free_.erase(next);
  }
  if (next != free_.begin() && next[-1].start + next[-1].size == freed.start) {
    next[-1].size += freed.size;
  } else {
    free_.insert(next, freed);
  }
}

size_t Arena::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

size_t Arena::peak_bytes() const {
  const std::lock_guard lock(mutex_);
  return peak_;
}

std::vector<Arena::Range>::iterator Arena::Grow(size_t bytes) {
  // The last bytes of a region stay unused, so that no range spans two.
  const size_t size = bytes + alignment_;
  const Range region = source_ != nullptr ? BorrowRegion(size) : MapRegion(size);
  regions_.push_back(region);
  return free_.insert(FreeRangeAfter(region.start), {region.start, region.size - alignment_});
}

Arena::Range Arena::MapRegion(size_t bytes) const {
  const size_t size = std::max({kSmallestRegion, 2 * bytes, 2 * in_use_});
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  DOPPIO_REQUIRE(mapped != MAP_FAILED, "out of memory: cannot allocate {}, with {} in use.",
                 ByteSize(bytes), ByteSize(in_use_));
  const Range region = {static_cast<char*>(mapped), size};
  madvise(region.start + kOrdinaryPages, size - kOrdinaryPages, MADV_HUGEPAGE);
  return region;
}

// A source's regions cost memory whether they are used or not, so they grow slowly.
Arena::Range Arena::BorrowRegion(size_t bytes) {
  const size_t roomy = std::max({kSmallestBorrowed, bytes, Padded(in_use_ / 4)});
  try {
    return {static_cast<char*>(source_->Allocate(roomy)), roomy};
  } catch (const Error&) {
    ReturnEmptyRegions();
    return {static_cast<char*>(source_->Allocate(bytes)), bytes};
  }
}

void Arena::ReturnEmptyRegions() {
  std::vector<Range> empty;
  for (auto region = regions_.begin(); region != regions_.end();) {
    const auto range = FreeRangeAfter(region->start);
    if (range != free_.end() && range->start == region->start &&
        range->size == region->size - alignment_) {
      free_.erase(range);
      empty.push_back(*region);
      region = regions_.erase(region);
    } else {
      ++region;
    }
  }
  // A GPU frees in its turn, and the thread whose turn it is may be about to allocate.
  mutex_.unlock();
  for (const Range& region : empty) {
    source_->Free(region.start, region.size);
  }
  mutex_.lock();
}

std::vector<Arena::Range>::iterator Arena::FreeRangeAfter(const char* address) {
  return std::partition_point(free_.begin(), free_.end(),
                              [&](const Range& range) { return range.start < address; });
}

}  // namespace caffe
