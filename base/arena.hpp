#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "base/allocator.hpp"

namespace caffe {

// The memory pool of a running net. An allocation takes the smallest free range that fits, and
// adjacent free ranges merge. No memory returns to the system until the arena is destroyed, so
// repeating a step causes no system call and no page fault.
class Arena : public Allocator {
 public:
  Arena() = default;
  // Allocates its regions from `source`, such as a GPU, and returns the empty regions when `source`
  // runs out of memory.
  explicit Arena(std::shared_ptr<Allocator> source);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

  void* Allocate(size_t bytes) override;
  void Free(void* memory, size_t bytes) noexcept override;
  Device* device() const override { return source_ != nullptr ? source_->device() : nullptr; }

  size_t bytes_in_use() const;
  // The most that was ever in use at once.
  size_t peak_bytes() const;

 private:
  struct Range {
    char* start;
    size_t size;
  };

  size_t Padded(size_t bytes) const { return (bytes / alignment_ + 1) * alignment_; }
  // Adds a region with room for `bytes`, and returns its position in `free_`.
  std::vector<Range>::iterator Grow(size_t bytes);
  Range MapRegion(size_t bytes) const;
  Range BorrowRegion(size_t bytes);
  void ReturnEmptyRegions();
  std::vector<Range>::iterator FreeRangeAfter(const char* address);

  std::shared_ptr<Allocator> source_;
  size_t alignment_ = kAlignment;
  mutable std::mutex mutex_;
  std::vector<Range> regions_;
  std::vector<Range> free_;  // By address.
  size_t in_use_ = 0;
  size_t peak_ = 0;
};

}  // namespace caffe
