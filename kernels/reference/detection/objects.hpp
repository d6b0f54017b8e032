#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/check.hpp"
#include "base/tensor.hpp"
#include "kernels/detection/box.hpp"

namespace caffe::kernels::reference {

// Float holds every whole number below this.
constexpr int64_t kAnyIndex = 1 << 24;

struct GroundTruthObject {
  int64_t image;
  int64_t label;
  Box box;
  bool difficult;
};

// `value` is the `noun` of a row that describes `owner`.
inline int64_t IndexBelow(int64_t bound, float value, const char* noun, const char* owner) {
  DOPPIO_REQUIRE(value >= 0 && value < static_cast<float>(bound) && value == std::floor(value),
                 "the {} of {} is {}, but must be a whole number from 0 to {}.", noun, owner, value,
                 bound - 1);
  return static_cast<int64_t>(value);
}

// Without the padding: see kernels/detection/matching.hpp.
inline std::vector<GroundTruthObject> ReadObjects(const Tensor& rows, int64_t images,
                                                  int64_t classes, int64_t background) {
  const std::vector<float> values = rows.ToVector<float>();
  std::vector<GroundTruthObject> objects;
  for (size_t i = 0; i < values.size(); i += 8) {
    const float* const row = &values[i];
    if (row[0] == -1) {
      continue;
    }
    objects.push_back({IndexBelow(images, row[0], "image", "an object"),
                       IndexBelow(classes, row[1], "label", "an object"), BoxAt(row + 3),
                       row[7] != 0});
    DOPPIO_REQUIRE(objects.back().label != background,
                   "an object has the label {}, which is the background's. Give objects other "
                   "labels in the label map.",
                   background);
  }
  return objects;
}

}  // namespace caffe::kernels::reference
