#include "solvers/parallel/agreement.hpp"

#include <algorithm>
#include <functional>

#include "base/check.hpp"

namespace caffe {

void RequireSameOnAllRanks(Communicator* ranks, const std::vector<RankSetting>& facts) {
  std::vector<double> own;
  for (const RankSetting& fact : facts) {
    own.push_back(static_cast<double>(std::hash<std::string>()(fact.second)));
  }
  const std::vector<std::vector<double>> by_rank = GatherFromRanks(ranks, own);
  for (size_t rank = 1; rank < by_rank.size(); ++rank) {
    const std::vector<double>& first = by_rank[0];
    const std::vector<double>& other = by_rank[rank];
    const size_t differing =
        std::mismatch(first.begin(), first.end(), other.begin(), other.end()).first - first.begin();
    DOPPIO_REQUIRE(first == other,
                   "ranks 0 and {} differ in {}. Ranks train one model together, so each needs the "
                   "same solver, nets, data and snapshot. For separate runs under one launcher, "
                   "set DOPPIO_MPI=off.",
                   rank, differing < facts.size() ? facts[differing].first : "their nets");
  }
}

}  // namespace caffe
