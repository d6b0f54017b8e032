#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "kernels/detection/matching.hpp"
#include "kernels/reference/detection/objects.hpp"
#include "kernels/reference/detection/rows.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

struct Guess {
  float score;
  Box box;
};

// What there is of one class in one image.
struct ClassInImage {
  std::vector<GroundTruthObject> objects;
  std::vector<Guess> guesses;
};

// Each has a bit for each least overlap.
struct Verdict {
  unsigned hit = 0;
  unsigned false_alarm = 0;
};

// Boxes of whole pixels often overlap by exactly as much, which their fractions may just miss.
bool Reaches(float overlap, float least) { return overlap >= least * (1 - 1e-5F); }

// The object that `box` overlaps most, if that is `least` or more. Of equals, the last. No crowd.
auto BestMatch(const Box& box, const std::vector<GroundTruthObject>& objects, float least) {
  auto best = objects.end();
  for (auto object = objects.begin(); object != objects.end(); ++object) {
    const float overlap = Overlap(box, object->box);
    if (!object->difficult && Reaches(overlap, least)) {
      best = object;
      least = overlap;
    }
  }
  return best;
}

// These two take the guesses best first, and judge them in that order.

std::vector<Verdict> MatchAsVoc(const ClassInImage& contest, const EvaluationRules& rules) {
  const BoxUnit unit = rules.originals.empty() ? BoxUnit::kFraction : BoxUnit::kPixel;
  const std::vector<GroundTruthObject>& objects = contest.objects;
  std::vector<char> taken(objects.size());
  std::vector<Verdict> verdicts;
  for (const Guess& guess : contest.guesses) {
    const auto overlap = [&](const GroundTruthObject& object) {
      return Overlap(guess.box, object.box, unit);
    };
    const auto best = std::max_element(objects.begin(), objects.end(),
                                       [&](const GroundTruthObject& a, const GroundTruthObject& b) {
                                         return overlap(a) < overlap(b);
                                       });
    const bool near = best != objects.end() && overlap(*best) >= rules.least_overlap;
    const bool counts = !near || rules.with_difficult || !best->difficult;
    const bool hit = near && counts && std::exchange(taken[best - objects.begin()], 1) == 0;
    verdicts.push_back({hit ? 1U : 0U, counts && !hit ? 1U : 0U});
  }
  return verdicts;
}

std::vector<Verdict> MatchAsCoco(const ClassInImage& contest, const EvaluationRules& rules) {
  constexpr size_t kMostGuesses = 100;
  std::vector<Verdict> verdicts(contest.guesses.size());
  for (size_t level = 0; level < rules.coco_overlaps.size(); ++level) {
    const float least = rules.coco_overlaps[level];
    std::vector<GroundTruthObject> free = contest.objects;
    for (size_t i = 0; i < std::min(verdicts.size(), kMostGuesses); ++i) {
      const Box& box = contest.guesses[i].box;
      const auto is_crowd_around = [&](const GroundTruthObject& object) {
        return object.difficult && Reaches(Coverage(box, object.box), least);
      };
      if (const auto best = BestMatch(box, free, least); best != free.end()) {
        verdicts[i].hit |= 1U << level;
        free.erase(best);
      } else if (std::none_of(free.begin(), free.end(), is_crowd_around)) {
        verdicts[i].false_alarm |= 1U << level;
      }
    }
  }
  return verdicts;
}

// Appends the verdict on each guess.
void EvaluateClassInImage(int64_t image, int64_t label, ClassInImage contest,
                          const EvaluationRules& rules, std::vector<float>* rows) {
  std::stable_sort(contest.guesses.begin(), contest.guesses.end(),
                   [](const Guess& a, const Guess& b) { return a.score > b.score; });
  const std::vector<Verdict> verdicts =
      rules.coco_overlaps.empty() ? MatchAsVoc(contest, rules) : MatchAsCoco(contest, rules);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    rows->insert(rows->end(), {static_cast<float>(image), static_cast<float>(label),
                               contest.guesses[i].score, static_cast<float>(verdicts[i].hit),
                               static_cast<float>(verdicts[i].false_alarm)});
  }
}

std::vector<float> ObjectCountRows(const std::vector<GroundTruthObject>& objects,
                                   const EvaluationRules& rules) {
  const bool is_coco = !rules.coco_overlaps.empty();
  const bool with_difficult = rules.with_difficult && !is_coco;
  const float levels = is_coco ? static_cast<float>(rules.coco_overlaps.size()) : -1;
  std::vector<float> counts(rules.classes);
  for (const GroundTruthObject& object : objects) {
    counts[object.label] += with_difficult || !object.difficult ? 1 : 0;
  }
  std::vector<float> rows;
  for (int64_t label = 0; label < rules.classes; ++label) {
    if (label != rules.background) {
      rows.insert(rows.end(), {-1, static_cast<float>(label), counts[label], levels, -1});
    }
  }
  return rows;
}

DetectionMatches EvaluateDetections(const Context& context, const Tensor& detections,
                                    const Tensor& truth, const EvaluationRules& rules,
                                    int64_t first_image) {
  int64_t images = 0;
  const auto measured = [&](int64_t image, const Box& box) {
    if (rules.originals.empty()) {
      return box;
    }
    const auto& [height, width, area] =
        rules.originals[(first_image + image) % rules.originals.size()];
    return Scaled(Clipped(RelativeTo(box, area), kWholeImageBox), width, height);
  };
  std::map<std::pair<int64_t, int64_t>, ClassInImage> contests;
  const auto objects = ReadObjects(truth, kAnyIndex, rules.classes, rules.background);
  for (GroundTruthObject object : objects) {
    images = std::max(images, object.image + 1);
    object.box = measured(object.image, object.box);
    contests[{object.image, object.label}].objects.push_back(object);
  }
  const std::vector<float> found = detections.ToVector<float>();
  for (size_t i = 0; i < found.size(); i += 7) {
    const float* const row = &found[i];
    const int64_t image = row[0] == -1 ? -1 : IndexBelow(kAnyIndex, row[0], "image", "a detection");
    images = std::max(images, image + 1);
    if (image >= 0 && row[1] != -1 && !std::isnan(row[2])) {
      const int64_t label = IndexBelow(rules.classes, row[1], "label", "a detection");
      contests[{image, label}].guesses.push_back({row[2], measured(image, BoxAt(row + 3))});
    }
  }
  std::vector<float> rows = ObjectCountRows(objects, rules);
  for (auto& [place, contest] : contests) {
    EvaluateClassInImage(place.first, place.second, std::move(contest), rules, &rows);
  }
  return {RowsOf(context, rows, 5, detections.type()), images};
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(EvaluateDetections);

}  // namespace caffe::kernels
