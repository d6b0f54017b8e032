#pragma once

#include <string>
#include <utility>
#include <vector>

#include "solvers/parallel/communicator.hpp"

namespace caffe {

// The name of something that all ranks must share, and its value.
using RankFact = std::pair<std::string, std::string>;

// Throws on every rank, and names the first fact that differs, unless all give the same.
void RequireSameOnAllRanks(Communicator* ranks, const std::vector<RankFact>& facts);

}  // namespace caffe
