#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/image.hpp"
#include "io/images/mask.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Values that differ by less may be one value, after compression.
constexpr int kMaskNoise = 32;

// The largest difference of any channel between two colours, or that between two levels.
int64_t DistanceBetween(uint32_t first, uint32_t second);

// Whether the pixel has the value of those beside, above and below it.
bool IsInFlatArea(const Mask& mask, int y, int x);

// Throws unless the mask, which is from `mask_path`, has the size of its image.
void RequireSizeOfImage(const Mask& mask, const std::string& mask_path, const Image& image);

// Which class each value of a mask stands for. Any number of threads may share one.
class MaskCoding {
 public:
  // Reads mask_value, ignore_value and ignore_label.
  explicit MaskCoding(const SegmentationDataParameter& param);

  // Throws if the pixel's value is neither listed nor a blend.
  int32_t LabelAt(const Mask& mask, int y, int x) const;

 private:
  struct Entry {
    uint32_t value;
    int32_t label;
  };

  std::vector<Entry> entries_;
  bool lists_classes_;
  bool by_colour_ = false;
};

}  // namespace caffe
