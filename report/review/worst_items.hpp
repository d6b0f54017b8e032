#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace caffe {

// Keeps in `worst` the `most` items with the highest `badness`, the highest first. `make` gives the
// item, and is called only if that is among them.
template <typename Item, typename Make>
void KeepIfAmongWorst(double badness, const Make& make, size_t most, std::vector<Item>* worst) {
  const auto place = std::find_if(worst->begin(), worst->end(),
                                  [&](const Item& other) { return other.badness < badness; });
  if (place == worst->end() && worst->size() == most) {
    return;
  }
  Item item = make();
  item.badness = badness;
  // A data source of unknown size may wrap around and repeat records.
  const auto repeats = [&](const Item& other) {
    return other.badness == badness && !item.shown.image.pixels.empty() &&
           other.shown.image.pixels == item.shown.image.pixels;
  };
  if (std::none_of(worst->begin(), worst->end(), repeats)) {
    worst->insert(place, std::move(item));
    worst->resize(std::min(worst->size(), most));
  }
}

}  // namespace caffe
