#include "finetune/segmentation/mask_survey.hpp"

#include <algorithm>
#include <vector>

#include "data/segmentation/mask_coding.hpp"

namespace caffe::segmentation {
namespace {

// To 16 levels a channel, so that an area that was flat before compression mostly is again.
uint32_t WithoutNoise(uint32_t value) {
  constexpr uint32_t kStep = 17;
  const auto rounded = [&](int shift) {
    return ((value >> shift & 0xFF) + kStep / 2) / kStep * kStep;
  };
  if (!IsColour(value)) {
    return rounded(0);
  }
  const auto [least, most] = std::minmax({rounded(16), rounded(8), rounded(0)});
  return most - least < kMaskNoise ? rounded(8) : MaskColour(rounded(16), rounded(8), rounded(0));
}

void Merge(const ValueUse& more, ValueUse* use) {
  use->pixels += more.pixels;
  use->flat_pixels += more.flat_pixels;
  use->masks.insert(more.masks.begin(), more.masks.end());
  use->colours.insert(more.colours.begin(), more.colours.end());
}

// Of the values that fill areas, the commonest of each group that noise could have made from one.
ValueUses DistinctAreaValues(const ValueUses& uses) {
  std::vector<uint32_t> values;
  for (const auto& [value, use] : uses) {
    if (FillsAreas(use)) {
      values.push_back(value);
    }
  }
  std::stable_sort(values.begin(), values.end(),
                   [&](uint32_t a, uint32_t b) { return uses.at(a).pixels > uses.at(b).pixels; });
  ValueUses distinct;
  for (const uint32_t value : values) {
    const auto is_near = [&](const auto& kept) {
      return DistanceBetween(kept.first, value) < kMaskNoise;
    };
    if (std::none_of(distinct.begin(), distinct.end(), is_near)) {
      distinct[value] = uses.at(value);
    }
  }
  return distinct;
}

// Thin classes fill no areas either, but are few, or have small numbers.
bool HasSoftEdges(const ValueUses& uses) {
  constexpr size_t kFewestBlends = 3;
  size_t area_values = 0;
  size_t blends = 0;
  for (const auto& [value, use] : uses) {
    area_values += FillsAreas(use) ? 1 : 0;
    blends += !FillsAreas(use) && value > kMaskNoise && value != UINT8_MAX ? 1 : 0;
  }
  return blends >= std::max(kFewestBlends, area_values) &&
         DistinctAreaValues(uses).size() == area_values;
}

ValueUses WithoutBlends(const ValueUses& uses) {
  ValueUses kept = DistinctAreaValues(uses);
  // White lines may be too thin to fill any area.
  const uint32_t lightest = uses.rbegin()->first;
  if (kept.size() == 1 && !IsColour(lightest) && lightest > UINT8_MAX / 2) {
    kept.emplace(kept.begin()->first > UINT8_MAX / 2 ? 0 : UINT8_MAX, uses.rbegin()->second);
  }
  return kept;
}

}  // namespace

bool FillsAreas(const ValueUse& use) { return 10 * use.flat_pixels >= use.pixels; }

void MaskSurvey::Add(size_t index, Mask mask) {
  if (mask.is_lossy) {
    std::transform(mask.values.begin(), mask.values.end(), mask.values.begin(), WithoutNoise);
  }
  ValueUses uses;
  auto use = uses.end();
  auto value = mask.values.begin();
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x, ++value) {
      if (use == uses.end() || use->first != *value) {
        use = uses.try_emplace(*value).first;
      }
      ++use->second.pixels;
      use->second.flat_pixels += IsInFlatArea(mask, y, x) ? 1 : 0;
    }
  }
  std::set<uint32_t> colours;
  const std::lock_guard lock(mutex_);
  for (auto& [found, own] : uses) {
    const uint32_t colour = mask.ColourOf(found);
    own.masks = {index};
    own.colours = {colour};
    Merge(own, &by_value_and_colour_[{found, colour}]);
    repeats_colours_ |= !colours.insert(colour).second;
    palettes_differ_ |=
        !mask.palette.empty() && palette_.emplace(found, colour).first->second != colour;
  }
  has_palettes_ |= !mask.palette.empty();
  has_lossy_files_ |= mask.is_lossy;
}

// Programs that make files smaller give each a palette of its own.
bool MaskSurvey::GoesByColour() const {
  std::set<uint32_t> colours;
  for (const auto& [key, use] : by_value_and_colour_) {
    const auto [value, colour] = key;
    if (IsColour(value) || (!colours.insert(colour).second && has_palettes_ && !repeats_colours_)) {
      return true;
    }
  }
  return palettes_differ_ && !repeats_colours_;
}

ValueUses MaskSurvey::ClassValues() const {
  const bool by_colour = GoesByColour();
  ValueUses uses;
  for (const auto& [key, use] : by_value_and_colour_) {
    Merge(use, &uses[by_colour ? key.second : key.first]);
  }
  return has_lossy_files_ || HasSoftEdges(uses) ? WithoutBlends(uses) : uses;
}

}  // namespace caffe::segmentation
