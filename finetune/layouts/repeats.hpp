// Images that a data set has more than once.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.hpp"

namespace caffe {

struct ImageUse {
  std::string path;
  bool is_for_validation;
  std::string place;  // Where its labels came from, for messages.
};

// Marks the duplicate uses to drop, so that each file is used once, and for validation if any of
// its uses is. Links are followed. Warns about duplicates, and throws if two uses of a file do not
// `agree` on its labels.
std::vector<bool> FindRepeats(const std::vector<ImageUse>& uses,
                              FunctionRef<bool(size_t, size_t)> agree);

// The same, for items that `use_of` describes, and `agree` compares.
template <typename Item, typename UseOf, typename Agree>
void DropRepeats(std::vector<Item>* items, const UseOf& use_of, const Agree& agree) {
  std::vector<Item> all = std::exchange(*items, {});
  std::vector<ImageUse> uses;
  uses.reserve(all.size());
  for (const Item& item : all) {
    uses.push_back(use_of(item));
  }
  const std::vector<bool> repeats =
      FindRepeats(uses, [&](size_t a, size_t b) { return agree(all[a], all[b]); });
  for (size_t i = 0; i < all.size(); ++i) {
    if (!repeats[i]) {
      items->push_back(std::move(all[i]));
    }
  }
}

}  // namespace caffe
