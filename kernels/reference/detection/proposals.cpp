#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "kernels/detection/detections.hpp"
#include "kernels/reference/detection/box_coding.hpp"
#include "kernels/reference/detection/rows.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// offsets: (H, W, 4 A) -> a box for each anchor of each cell, within `bounds`.
std::vector<Box> MovedAnchors(const Tensor& offsets, const ProposalRules& rules,
                              const Box& bounds) {
  const BoxCoding coding = {BoxCoding::kCentreSize, false, BoxUnit::kPixel};
  const int64_t columns = offsets.size(1);
  const auto anchors = static_cast<int64_t>(rules.anchors.size());
  const float* const d = offsets.data<float>();
  std::vector<Box> boxes(offsets.count() / 4);
  ParallelFor(offsets.count() / 4, 50, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / anchors / columns;
      const float x = rules.stride * static_cast<float>(i / anchors % columns);
      const float y = rules.stride * static_cast<float>(row);
      const Box& first = rules.anchors[i % anchors];
      const Box anchor = {first.xmin + x, first.ymin + y, first.xmax + x, first.ymax + y};
      boxes[i] = Clipped(Decoded(BoxAt(d + 4 * i).corners(), anchor, coding), bounds);
    }
  });
  return boxes;
}

// scores: (H, W, A).
std::vector<Survivor> ProposeInImage(const Tensor& scores, const Tensor& offsets,
                                     const float* image, const ProposalRules& rules) {
  DOPPIO_REQUIRE(image[0] >= 0 && image[1] >= 0 && std::isfinite(image[0] + image[1] + image[2]),
                 "its third bottom must hold the image's height, width and scale, but has {}, {} "
                 "and {}.",
                 image[0], image[1], image[2]);
  const std::vector<Box> boxes = MovedAnchors(offsets, rules, {0, 0, image[1] - 1, image[0] - 1});
  const float least = rules.least_size * image[2];
  const float* const score = scores.data<float>();
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i].width() + 1 >= least && boxes[i].height() + 1 >= least && !std::isnan(score[i])) {
      candidates.push_back({score[i], static_cast<int64_t>(i)});
    }
  }
  return Suppress(
      std::move(candidates), [&](int64_t i) { return boxes[i]; }, rules.suppression,
      BoxUnit::kPixel);
}

Proposals Propose(const Context& context, const Tensor& scores, const Tensor& offsets,
                  const Tensor& images, const ProposalRules& rules) {
  const auto cells_of = [&](const Tensor& x, int64_t image) {
    const Tensor cells = PlainFloats(context, x.Slice(0, image, 1).Permute({0, 2, 3, 1}));
    return cells.Reshape(cells.shape().Sub(1));
  };
  const std::vector<float> sizes = images.ToVector<float>();
  std::vector<float> regions;
  std::vector<float> region_scores;
  for (int64_t image = 0; image < scores.size(0); ++image) {
    for (const auto& [score, index, box] : ProposeInImage(
             cells_of(scores, image), cells_of(offsets, image), &sizes[3 * image], rules)) {
      regions.insert(regions.end(),
                     {static_cast<float>(image), box.xmin, box.ymin, box.xmax, box.ymax});
      region_scores.push_back(score);
    }
  }
  return {RowsOf(context, regions, 5, scores.type()),
          RowsOf(context, region_scores, 1, scores.type())};
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Propose);

}  // namespace caffe::kernels
