#include "data/epoch_order.hpp"

#include <numeric>

#include "base/allocator.hpp"

namespace caffe {

int64_t EpochOrder::ItemAt(int64_t position) {
  if (!shuffle_) {
    return position % size_;
  }
  if (position / size_ != epoch_) {
    RequireMemory(size_ * sizeof(int64_t));
    epoch_ = position / size_;
    items_.resize(size_);
    std::iota(items_.begin(), items_.end(), 0);
    stream_.ForkAt(epoch_).Shuffle(&items_);
  }
  return items_[position % size_];
}

}  // namespace caffe
