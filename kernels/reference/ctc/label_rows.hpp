#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/ctc/ctc.hpp"
#include "kernels/index_error.hpp"

namespace caffe::kernels::reference {

using LabelRow = std::vector<int64_t>;

// Each row of `labels` without its padding.
inline std::vector<LabelRow> LabelRows(const Tensor& labels, const CtcAlphabet& alphabet) {
  const std::vector<double> values = labels.ToVector<double>();
  const int64_t width = labels.size(1);
  std::vector<LabelRow> rows(labels.size(0));
  for (int64_t item = 0; item < labels.size(0); ++item) {
    for (int64_t i = item * width; i < (item + 1) * width && !(values[i] < 0); ++i) {
      if (!(values[i] < alphabet.classes && values[i] == std::floor(values[i]))) {
        FailOnIndex("label", i, values[i], alphabet.classes);
      }
      if (values[i] != alphabet.blank) {
        rows[item].push_back(static_cast<int64_t>(values[i]));
      }
    }
  }
  return rows;
}

}  // namespace caffe::kernels::reference
