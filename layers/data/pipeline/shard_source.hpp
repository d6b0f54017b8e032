#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "layers/data/pipeline/source.hpp"

namespace caffe {

// One of `count` shares of a source: every count-th record, from number `rank` on.
class ShardSource : public Source {
 public:
  ShardSource(std::unique_ptr<Source> whole, int rank, int count)
      : whole_(std::move(whole)), rank_(rank), count_(count) {}

  Record Fetch(int64_t position) override { return whole_->Fetch(position * count_ + rank_); }
  Record Peek(int64_t position) override { return whole_->Peek(position * count_ + rank_); }

 private:
  std::unique_ptr<Source> whole_;
  int rank_;
  int count_;
};

}  // namespace caffe
