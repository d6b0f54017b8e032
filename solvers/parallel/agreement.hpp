#pragma once

#include <string>
#include <utility>
#include <vector>

#include "solvers/parallel/communicator.hpp"

namespace caffe {

// The name and the value of a setting that must be equal on all ranks.
using RankSetting = std::pair<std::string, std::string>;

// Unless all ranks pass the same `facts`, throws on every rank and names the first that differs.
void RequireSameOnAllRanks(Communicator* ranks, const std::vector<RankSetting>& facts);

}  // namespace caffe
