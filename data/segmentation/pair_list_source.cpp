#include "data/segmentation/pair_list_source.hpp"

#include <utility>

#include <fmt/format.h>

namespace caffe {

PairListSource::PairListSource(ListOrigin origin, bool shuffle, int64_t rand_skip, Random stream)
    : origin_(std::move(origin)),
      pairs_(ReadPairList(origin_.list)),
      order_(pairs_.size(), shuffle, stream.ForkAt(0)),
      draws_(stream.ForkAt(1)),
      start_(rand_skip > 0 ? stream.ForkAt(2).Below(rand_skip) : 0) {}

std::vector<int64_t> PairListSource::ShuffledCounts() {
  return std::vector<int64_t>(order_.shuffles() ? 1 : 0, listed_records());
}

Record PairListSource::Fetch(int64_t position) {
  return RecordOf(pairs_[order_.ItemAt(start_ + position)], draws_.ForkAt(position));
}

// In the stored order, so that a net's shapes at set-up do not depend on the seed.
Record PairListSource::Peek(int64_t position) {
  return RecordOf(pairs_[position % pairs_.size()], Random(0));
}

Record PairListSource::RecordOf(const ListedPair& pair, Random random) const {
  return {fmt::format("{}:{}", origin_.list, pair.line),
          [this, &pair, random] { return Read(pair, random); }, true};
}

}  // namespace caffe
