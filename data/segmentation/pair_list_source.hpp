#pragma once

#include <string>
#include <vector>

#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "io/file.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The largest image side that an option may ask for.
constexpr uint32_t kLongestPairSide = 1 << 14;

// Reads a list of image and mask pairs. Each gives an image of bytes, (C, H, W), and per-pixel
// labels, (1, H, W). A subclass defines how they are resized, cropped and mirrored.
class PairListSource : public Source {
 public:
  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return static_cast<int64_t>(pairs_.size()); }
  std::vector<int64_t> ShuffledCounts() override;

 protected:
  // The origin of the list named in `options`, which is a block of `layer`.
  template <typename Options>
  static ListOrigin OriginOf(const LayerParameter& layer, const Options& options) {
    const std::string& definition = layer.source_location().file();
    return {FindFile(options.source(), definition), options.root_folder(), definition};
  }

  // If `rand_skip` is not 0, reading starts at a random position below it.
  PairListSource(ListOrigin origin, bool shuffle, int64_t rand_skip, Random stream);

  // Any thread may call it.
  virtual Example Read(const ListedPair& pair, Random random) const = 0;
  // Resolves a path from the list.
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
