// Choosing among several files or folders that match a name.
#pragma once

#include <algorithm>
#include <vector>

#include "base/check.hpp"
#include "finetune/layouts/folders.hpp"

namespace caffe {

// The path with the highest `rank(path)`. `paths` must not be empty. Throws on a tie, and names
// both.
template <typename Rank>
Path BestPath(const std::vector<Path>& paths, const Rank& rank, const char* what,
              const char* advice) {
  const auto best = std::max_element(
      paths.begin(), paths.end(), [&](const Path& a, const Path& b) { return rank(a) < rank(b); });
  const auto rival = std::find_if(best + 1, paths.end(),
                                  [&](const Path& other) { return rank(other) == rank(*best); });
  if (rival != paths.end()) {
    Fail("{} may be {} or {}. {}", what, best->string(), rival->string(), advice);
  }
  return *best;
}

}  // namespace caffe
