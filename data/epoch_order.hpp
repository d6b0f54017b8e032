#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"

namespace caffe {

// Maps each position in an endless sequence of epochs to one of `size` items. A shuffled epoch's
// order depends only on the random stream and on the epoch number.
class EpochOrder {
 public:
  EpochOrder(int64_t size, bool shuffle, Random stream)
      : size_(size), shuffle_(shuffle), stream_(stream) {}

  bool shuffles() const { return shuffle_; }
  int64_t ItemAt(int64_t position);

 private:
  int64_t size_;
  bool shuffle_;
  Random stream_;
  int64_t epoch_ = -1;  // That of `items_`.
  std::vector<int64_t> items_;
};

}  // namespace caffe
