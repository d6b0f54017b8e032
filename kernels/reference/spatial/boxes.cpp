#include "kernels/spatial/boxes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Box UprightBox(const float* box, bool by_centres) {
  if (by_centres) {
    return BoxAround(box[0], box[1], box[2], box[3]);
  }
  return {std::min(box[0], box[2]), std::min(box[1], box[3]), std::max(box[0], box[2]),
          std::max(box[1], box[3])};
}

Tensor SuppressNonMaxima(const Context& context, const Tensor& any_boxes, const Tensor& any_scores,
                         const BoxSelection& selection) {
  const Tensor boxes = any_boxes.To(ElementType::kFloat32);
  const Tensor scores = any_scores.To(ElementType::kFloat32);
  const int64_t classes = scores.size(1);
  const int64_t count = scores.size(2);
  Suppression rules = {};
  rules.threshold = selection.overlap_threshold;
  rules.eta = 1;
  rules.candidates = -1;
  rules.kept = std::clamp<int64_t>(selection.most_per_class, 0, count);
  std::vector<int64_t> selected;
  for (int64_t row = 0; count > 0 && row < scores.size(0) * classes; ++row) {
    const float* const score = scores.data<float>() + row * count;
    const float* const box = boxes.data<float>() + row / classes * count * 4;
    std::vector<Candidate> candidates;
    for (int64_t i = 0; i < count; ++i) {
      if (selection.score_threshold ? score[i] > *selection.score_threshold
                                    : !std::isnan(score[i])) {
        candidates.push_back({score[i], i});
      }
    }
    const auto box_of = [&](int64_t i) { return UprightBox(box + 4 * i, selection.by_centres); };
    for (const Survivor& kept :
         Suppress(std::move(candidates), box_of, rules, BoxUnit::kFraction)) {
      selected.insert(selected.end(), {row / classes, row % classes, kept.index});
    }
  }
  return Tensor::FromVector({static_cast<int64_t>(selected.size() / 3), 3}, selected);
}

// For the cells along one axis, the least and the most weight that a sample gives each.
using WeightRanges = std::map<int64_t, std::pair<double, double>>;

// Of bin `index` of `bins`, between the pixels `low` and `high`. A sample that is more than a cell
// off the map is a term of 0.
WeightRanges RangesOf(const RoiGrid& grid, float low, float high, int64_t index, int64_t bins,
                      int64_t cells) {
  constexpr float kFarthestCorner = 1e6;  // It bounds the work that one region can ask for.
  DOPPIO_REQUIRE(
      std::abs(low * grid.scale) < kFarthestCorner && std::abs(high * grid.scale) < kFarthestCorner,
      "a region reaches from {} to {}, which are not places in an image.", low, high);
  const float side = high * grid.scale - low * grid.scale;
  const float start = low * grid.scale - (grid.half_cell ? 0.5F : 0);
  const float length = (grid.half_cell ? side : std::max(side, 1.0F)) / static_cast<float>(bins);
  const int64_t samples = grid.samples > 0 ? grid.samples : static_cast<int64_t>(std::ceil(length));
  WeightRanges ranges;
  const auto add = [&](int64_t cell, double weight) {
    auto& range = ranges.try_emplace(cell, weight, weight).first->second;
    range = {std::min(range.first, weight), std::max(range.second, weight)};
  };
  for (int64_t i = 0; i < samples; ++i) {
    const double wanted = start + (index + (i + 0.5) / samples) * length;
    if (wanted < -1 || wanted > static_cast<double>(cells)) {
      add(0, 0);
      continue;
    }
    const double place = std::clamp(wanted, 0.0, static_cast<double>(cells - 1));
    const auto cell = static_cast<int64_t>(place);
    add(cell, 1 - (place - cell));
    add(std::min(cell + 1, cells - 1), place - cell);
  }
  return ranges;
}

// Its position in the plane, and its weight.
template <typename T>
std::pair<int64_t, T> LargestTerm(const T* plane, int64_t width, const WeightRanges& rows,
                                  const WeightRanges& columns) {
  std::pair<int64_t, T> best = {0, 0};
  T largest = -INFINITY;
  for (const auto& [row, down] : rows) {
    for (const auto& [column, across] : columns) {
      const T value = plane[row * width + column];
      const T weight = value > 0 ? down.second * across.second : down.first * across.first;
      if (weight * value > largest) {
        largest = weight * value;
        best = {row * width + column, weight};
      }
    }
  }
  return best;
}

WeightedPositions LargestRoiTerms(const Context& context, const Tensor& any_x,
                                  const Tensor& regions, const RoiGrid& grid) {
  const Tensor x = context.Plain(any_x);
  const Shape shape = {regions.size(0), x.size(1), grid.height, grid.width};
  WeightedPositions terms = {context.Empty(shape, ElementType::kInt64),
                             context.Empty(shape, x.type())};
  const std::vector<float> corners = regions.ToVector<float>();
  const int64_t bins = shape.count(2);
  const int64_t area = x.shape().count(2);
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    ParallelFor(shape[0] * bins, 16 * shape[1], [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const float* const region = &corners[i / bins * 5];
        DOPPIO_REQUIRE(region[0] >= 0 && region[0] < static_cast<double>(x.size(0)) &&
                           region[0] == std::floor(region[0]),
                       "region {} is in image {}, but there are {}.", i / bins, region[0],
                       x.size(0));
        const WeightRanges rows =
            RangesOf(grid, region[2], region[4], i % bins / grid.width, grid.height, x.height());
        const WeightRanges columns =
            RangesOf(grid, region[1], region[3], i % grid.width, grid.width, x.width());
        for (int64_t c = 0; c < shape[1]; ++c) {
          const int64_t plane = (static_cast<int64_t>(region[0]) * shape[1] + c) * area;
          const auto [position, weight] =
              LargestTerm(x.data<T>() + plane, x.width(), rows, columns);
          const int64_t result = (i / bins * shape[1] + c) * bins + i % bins;
          terms.positions.data<int64_t>()[result] = plane + position;
          terms.weights.data<T>()[result] = weight;
        }
      }
    });
  });
  return terms;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(SuppressNonMaxima);
DOPPIO_REFERENCE_KERNEL(LargestRoiTerms);

}  // namespace caffe::kernels
