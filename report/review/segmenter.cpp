#include "report/review/segmenter.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "kernels/indexing.hpp"
#include "report/class_colours.hpp"
#include "report/review/class_scores.hpp"
#include "report/review/worst_items.hpp"

namespace caffe {
namespace {

constexpr size_t kKeptMasks = 12;
constexpr int32_t kNoClass = -1;

// Adds to `pixels`, and returns the share that are wrong.
double CountPixels(const std::vector<int32_t>& actual, const std::vector<int32_t>& predicted,
                   std::vector<ClassPixels>* pixels) {
  double judged = 0;
  double wrong = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] != kNoClass) {
      ++judged;
      ++(*pixels)[actual[i]].actual;
      ++(*pixels)[predicted[i]].predicted;
      if (actual[i] == predicted[i]) {
        ++(*pixels)[actual[i]].both;
      } else {
        ++wrong;
      }
    }
  }
  return wrong / std::max(judged, 1.0);
}

}  // namespace

bool HasPixelLabels(const LayerParameter& judge, const Net<float>& net) {
  const Shape& scores = net.blob(judge.bottom(0)).dims();
  return scores.rank() == 4 && scores[2] > 1 && scores[3] > 1 && scores[0] == BatchSizeOf(net) &&
         net.blob(judge.bottom(1)).dims().count() == scores.With(1, 1).count();
}

SegmenterReview ReviewSegmenter(const LayerParameter& judge, TestRun* run) {
  const Net<float>& net = run->net();
  SegmenterReview review;
  review.classes = net.blob(judge.bottom(0)).shape(1);
  review.pixels.resize(review.classes);
  run->Run({judge.bottom(0), judge.bottom(1)}, [&](int64_t items) {
    const Tensor scores = net.tensor(judge.bottom(0));
    DOPPIO_REQUIRE(HasPixelLabels(judge, net) && scores.size(1) == review.classes,
                   "the scores \"{}\" change their shape.", judge.bottom(0));
    const Tensor best = kernels::TopK(Caffe::context(scores.type()), scores, 1, 1).choice;
    const std::vector<float> labels = net.tensor(judge.bottom(1)).ToVector<float>();
    const auto height = static_cast<int>(scores.size(2));
    const auto width = static_cast<int>(scores.size(3));
    for (int64_t item = 0; item < items; ++item, ++review.images) {
      const std::vector<int32_t> predicted = best.Slice(0, item, 1).ToVector<int32_t>();
      std::vector<int32_t> actual(predicted.size());
      for (size_t i = 0; i < actual.size(); ++i) {
        const float label = labels[item * actual.size() + i];
        actual[i] =
            IsEvaluatedLabel(label, review.classes, judge) ? static_cast<int32_t>(label) : kNoClass;
      }
      const auto poor_mask = [&] {
        std::set<int32_t> found(actual.begin(), actual.end());
        found.insert(predicted.begin(), predicted.end());
        found.erase(kNoClass);
        return PoorMask{run->Show(item), PaintLabels(actual, height, width),
                        PaintLabels(predicted, height, width), found};
      };
      if (const double wrong = CountPixels(actual, predicted, &review.pixels); wrong > 0) {
        KeepIfAmongWorst(wrong, poor_mask, kKeptMasks, &review.worst);
      }
    }
  });
  DOPPIO_REQUIRE(std::any_of(review.pixels.begin(), review.pixels.end(),
                             [](const ClassPixels& pixels) { return pixels.actual > 0; }),
                 "no pixel of the test has a class.");
  return review;
}

}  // namespace caffe
