// Operators that cut a tensor into blocks, or join blocks into one.
#include <algorithm>

#include "base/check.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/indexing/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

Values LowerConcat(const Node& node) {
  const Values parts = CastIfTypesDiffer(node, node.inputs());
  const int axis = AxisOf(node.Int("axis"), parts.front().rank());
  return {parts.size() == 1 ? parts.front() : graph::Concat(parts, axis)};
}

// All as long as the first, but for the last, which may be shorter.
Integers EvenLengths(int64_t size, int64_t parts) {
  constexpr int64_t kMostParts = 1 << 16;
  DOPPIO_REQUIRE(parts >= 1 && parts <= kMostParts, "num_outputs is {}, but must be from 1 to {}.",
                 parts, kMostParts);
  const int64_t length = size / parts + (size % parts != 0 ? 1 : 0);
  Integers lengths;
  for (int64_t part = 0; part < parts; ++part) {
    lengths.push_back(std::min(length, size));
    size -= lengths.back();
  }
  return lengths;
}

Values LowerSplit(const Node& node) {
  const Value x = node.input(0);
  const int axis = AxisOf(node.Int("axis", 0), x.rank());
  DOPPIO_REQUIRE(node.has_input(1) != node.has("num_outputs"),
                 "it needs either the input `split` or the attribute num_outputs.");
  const Integers lengths =
      node.has_input(1) ? node.ReadInts(1) : EvenLengths(x.size(axis), node.Int("num_outputs"));
  int64_t rest = x.size(axis);
  for (const int64_t length : lengths) {
    rest = length >= 0 && length <= rest ? rest - length : -1;
  }
  DOPPIO_REQUIRE(rest == 0, "it cannot cut axis {} of {} into ({}).", axis, x.shape(),
                 fmt::join(lengths, ", "));
  return graph::Split(x, axis, lengths);
}

Value SliceAxis(Value x, int axis, int64_t start, int64_t end, int64_t step) {
  DOPPIO_REQUIRE(step != 0, "its step along axis {} is 0.", axis);
  const int64_t size = x.size(axis);
  if (size == 0) {
    return x;
  }
  const int64_t highest = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, highest);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, highest);
  step = std::clamp(step, -size, size);
  const int64_t span = step > 0 ? end - start : start - end;
  return graph::Every(x, axis, start, step, span > 0 ? (span - 1) / std::abs(step) + 1 : 0);
}

Values LowerSlice(const Node& node) {
  Value x = node.input(0);
  DOPPIO_REQUIRE(node.has_input(1), "it lacks input number 2.");
  const Integers starts = node.ReadInts(1);
  const Integers ends = node.ReadInts(2);
  const size_t count = starts.size();
  const Integers listed = node.has_input(3) ? node.ReadInts(3) : FirstAxes(count);
  const Integers steps = node.has_input(4) ? node.ReadInts(4) : Integers(count, 1);
  DOPPIO_REQUIRE(ends.size() == count && listed.size() == count && steps.size() == count,
                 "it has {} starts, {} ends, {} axes and {} steps, but needs as many of each.",
                 count, ends.size(), listed.size(), steps.size());
  const Shape axes = AxesOf(listed, x.rank());
  for (int i = 0; i < axes.rank(); ++i) {
    x = SliceAxis(x, static_cast<int>(axes[i]), starts[i], ends[i], steps[i]);
  }
  return {x};
}

const Registration kSlicing({
    {"Concat", LowerConcat, kAnyCount, {"axis"}},
    {"Slice", LowerSlice, 5},
    {"Split", LowerSplit, 2, {"axis", "num_outputs"}},
});

}  // namespace
}  // namespace caffe::operators
