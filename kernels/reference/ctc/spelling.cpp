#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/ctc/ctc.hpp"
#include "kernels/reference/ctc/label_rows.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor CtcCollapse(const Context& context, const Tensor& paths, int64_t blank, bool merge_runs) {
  const int64_t steps = paths.size(0);
  const int64_t items = paths.size(1);
  const std::vector<int64_t> classes = paths.Transposed().ToVector<int64_t>();
  std::vector<int64_t> labels(classes.size(), -1);
  for (int64_t item = 0; item < items; ++item) {
    const int64_t first = item * steps;
    int64_t next = first;
    for (int64_t i = first; i < first + steps; ++i) {
      const bool repeats = merge_runs && i > first && classes[i] == classes[i - 1];
      if (classes[i] != blank && !repeats) {
        labels[next++] = classes[i];
      }
    }
  }
  return Tensor::FromVector({items, steps}, labels).To(paths.type());
}

// The fewest insertions, deletions and replacements that turn one into the other.
int64_t EditsBetween(const LabelRow& a, const LabelRow& b) {
  std::vector<int64_t> edits(b.size() + 1);  // From the part of a so far to each start of b.
  std::iota(edits.begin(), edits.end(), 0);
  for (const int64_t label : a) {
    int64_t diagonal = edits[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const int64_t replacing = diagonal + (label == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(edits[j], std::min({replacing, edits[j] + 1, edits[j - 1] + 1}));
    }
  }
  return edits.back();
}

Tensor CtcAccuracies(const Context& context, const Tensor& read, const Tensor& truth,
                     const CtcAlphabet& alphabet) {
  const std::vector<LabelRow> got = LabelRows(read, alphabet);
  const std::vector<LabelRow> wanted = LabelRows(truth, alphabet);
  double error = 0;
  double right = 0;
  for (size_t item = 0; item < got.size(); ++item) {
    const double length = std::max(got[item].size(), wanted[item].size());
    if (length > 0) {
      error += EditsBetween(got[item], wanted[item]) / length;
      right += got[item] == wanted[item] ? 1 : 0;
    }
  }
  const double items = std::max<size_t>(got.size(), 1);
  return Tensor::FromVector<double>({2}, {1 - error / items, right / items}).To(truth.type());
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(CtcCollapse);
DOPPIO_REFERENCE_KERNEL(CtcAccuracies);

}  // namespace caffe::kernels
