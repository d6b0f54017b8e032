#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/image.hpp"
#include "io/images/mask.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Mask values that differ by less than this may be the same value, altered by lossy compression.
constexpr int kMaskNoise = 32;

// The largest difference of any channel between two colours, or that between two levels.
int64_t DistanceBetween(uint32_t first, uint32_t second);

// Whether the pixel has the same value as its four neighbours.
bool IsInFlatArea(const Mask& mask, int y, int x);

// Throws unless the mask, which is from `mask_path`, has the size of its image.
void RequireSizeOfImage(const Mask& mask, const std::string& mask_path, const Image& image);

// Maps mask values to class labels. Any number of threads may share one.
class MaskCoding {
 public:
  // Reads mask_value, ignore_value and ignore_label.
  explicit MaskCoding(const SegmentationDataParameter& param);

  // An unlisted value on an edge, or compression noise, gets the nearest class. Any other throws.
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
