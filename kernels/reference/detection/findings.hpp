#pragma once

#include <cstdint>
#include <vector>

#include "kernels/detection/box.hpp"
#include "kernels/reference/detection/rows.hpp"

namespace caffe::kernels::reference {

struct Finding {
  int64_t label;
  float score;
  Box box;
};

// The findings of each image, as the rows that Detect gives.
inline Tensor DetectionRows(const Context& context,
                            const std::vector<std::vector<Finding>>& findings, ElementType type) {
  std::vector<float> rows;
  for (size_t image = 0; image < findings.size(); ++image) {
    for (const auto& [label, score, box] : findings[image]) {
      rows.insert(rows.end(), {static_cast<float>(image), static_cast<float>(label), score,
                               box.xmin, box.ymin, box.xmax, box.ymax});
    }
  }
  if (rows.empty()) {
    for (size_t image = 0; image < findings.size(); ++image) {
      rows.insert(rows.end(), {static_cast<float>(image), -1, -1, -1, -1, -1, -1});
    }
  }
  return RowsOf(context, rows, 7, type);
}

}  // namespace caffe::kernels::reference
