#pragma once

#include <string>
#include <vector>

#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "io/file.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The most that an option may make a side of an image.
constexpr uint32_t kLongestPairSide = 1 << 14;

// The pairs of a list, as an image of bytes, (C, H, W), and the labels of its pixels, (1, H, W).
// A subclass says how they are resized, cropped and mirrored.
class PairListSource : public Source {
 public:
  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return static_cast<int64_t>(pairs_.size()); }
  std::vector<int64_t> ShuffledCounts() override;

 protected:
  // Of the list that `options`, a block of `layer`, names.
  template <typename Options>
  static ListOrigin OriginOf(const LayerParameter& layer, const Options& options) {
    const std::string& definition = layer.source_location().file();
    return {FindFile(options.source(), definition), options.root_folder(), definition};
  }

  // It starts at a random place below `rand_skip`, if that is not 0.
  PairListSource(ListOrigin origin, bool shuffle, int64_t rand_skip, Random stream);

  // Any thread may call it.
  virtual Example Read(const ListedPair& pair, Random random) const = 0;
  // Where a file that the list names is.
  std::string Find(const std::string& listed) const { return FindListedFile(listed, origin_); }

 private:
  Record RecordOf(const ListedPair& pair, Random random) const;

  ListOrigin origin_;
  std::vector<ListedPair> pairs_;
  EpochOrder order_;
  Random draws_;  // The record at position p is augmented with draws_.ForkAt(p).
  int64_t start_;
};

}  // namespace caffe
