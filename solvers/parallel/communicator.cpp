#include "solvers/parallel/communicator.hpp"

#include <algorithm>
#include <numeric>

namespace caffe {

std::vector<double> SumOverRanks(Communicator* ranks, const std::vector<double>& values) {
  const Tensor sums = Tensor::FromVector({static_cast<int64_t>(values.size())}, values);
  ranks->StartSum(sums);
  ranks->Wait();
  return sums.ToVector<double>();
}

bool OnAnyRank(Communicator* ranks, bool condition) {
  return SumOverRanks(ranks, {condition ? 1.0 : 0.0})[0] > 0;
}

// Each rank fills its own part of a row of zeros, so the sum changes no value.
std::vector<std::vector<double>> GatherFromRanks(Communicator* ranks,
                                                 const std::vector<double>& values) {
  std::vector<double> lengths(ranks->size());
  lengths[ranks->rank()] = static_cast<double>(values.size());
  lengths = SumOverRanks(ranks, lengths);
  std::vector<int64_t> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);

  std::vector<double> row(starts.back());
  std::copy(values.begin(), values.end(), row.begin() + starts[ranks->rank()]);
  row = SumOverRanks(ranks, row);
  std::vector<std::vector<double>> by_rank(lengths.size());
  for (size_t rank = 0; rank < by_rank.size(); ++rank) {
    by_rank[rank].assign(row.begin() + starts[rank], row.begin() + starts[rank + 1]);
  }
  return by_rank;
}

}  // namespace caffe
