// Which values a data set's masks have.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "io/images/mask.hpp"

namespace caffe::segmentation {

struct ValueUse {
  int64_t pixels = 0;
  int64_t flat_pixels = 0;  // Pixels whose four neighbours have the same value.
  std::set<size_t> masks;
  std::set<uint32_t> colours;  // The colours in which the value is displayed.
};

// Whether the value fills areas. False for a blend of two classes, which occurs only along edges,
// and for stray pixels.
bool FillsAreas(const ValueUse& use);

using ValueUses = std::map<uint32_t, ValueUse>;

class MaskSurvey {
 public:
  // Thread-safe. The order of the calls does not matter.
  void Add(size_t index, Mask mask);

  // The values that stand for classes, without those that blending or compression made. They are
  // all numbers, or all colours.
  ValueUses ClassValues() const;

  bool has_palettes() const { return has_palettes_; }
  bool has_lossy_files() const { return has_lossy_files_; }

 private:
  // Whether some masks have colours, or palettes disagree on an index or on a colour.
  bool GoesByColour() const;

  std::mutex mutex_;
  std::map<std::pair<uint32_t, uint32_t>, ValueUse> by_value_and_colour_;
  std::map<uint32_t, uint32_t> palette_;  // The first colour that any palette gave each index.
  bool palettes_differ_ = false;
  bool has_palettes_ = false;
  bool has_lossy_files_ = false;
  bool repeats_colours_ = false;  // Whether two values of one mask look the same.
};

}  // namespace caffe::segmentation
