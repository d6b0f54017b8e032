#include "report/review/classifier.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "report/review/class_scores.hpp"
#include "report/review/worst_items.hpp"

namespace caffe {
namespace {

constexpr size_t kKeptMistakes = 24;

const LayerParameter& LastWriterOf(const NetParameter& net, const std::string& blob) {
  return *std::find_if(net.layer().rbegin(), net.layer().rend(), [&](const LayerParameter& layer) {
    return std::count(layer.top().begin(), layer.top().end(), blob) > 0;
  });
}

// As for Accuracy, a class that only ties with the actual one beats it.
int PredictedClass(int actual, const float* scores, int classes) {
  int best = actual;
  for (int c = 0; c < classes; ++c) {
    if (c != actual && (best == actual ? !(scores[c] < scores[best]) : scores[c] > scores[best])) {
      best = c;
    }
  }
  return best;
}

// The logarithm of the sum of the exponentials of the scores, whose highest is `best`.
double LogSumExp(const float* scores, int classes, float best) {
  double sum = 0;
  for (int c = 0; c < classes; ++c) {
    sum += std::exp(scores[c] - best);
  }
  return std::log(sum) + best;
}

}  // namespace

ClassifierReview ReviewClassifier(const NetParameter& definition, const LayerParameter& judge,
                                  TestRun* run) {
  const Net<float>& net = run->net();
  const Shape shape = net.blob(judge.bottom(0)).dims();
  DOPPIO_REQUIRE(
      shape.rank() >= 2 && shape.count(2) == 1 && net.blob(judge.bottom(1)).count() == shape[0],
      "the scores \"{}\" are {}, so an item has more than one class.", judge.bottom(0), shape);
  const bool has_probabilities =
      IsKind(LastWriterOf(definition, judge.bottom(0)), LayerKind::kGivesProbabilities);
  ClassifierReview review;
  review.classes = static_cast<int>(shape[1]);

  const auto add_item = [&](int64_t index, int actual, const float* scores, bool is_shown) {
    const int predicted = PredictedClass(actual, scores, review.classes);
    ++review.confusion[{actual, predicted}];
    if (predicted == actual) {
      return;
    }
    const auto log_probability = [&](int c) {
      return has_probabilities ? std::log(scores[c])
                               : scores[c] - LogSumExp(scores, review.classes, scores[predicted]);
    };
    const auto mistake = [&] {
      return ClassifierMistake{is_shown ? run->Show(index) : ShownItem{index}, actual, predicted,
                               std::exp(log_probability(predicted))};
    };
    KeepIfAmongWorst(-log_probability(actual), mistake, kKeptMistakes, &review.mistakes);
  };
  run->Run({judge.bottom(0), judge.bottom(1)}, [&](int64_t items) {
    const std::vector<float> scores = net.tensor(judge.bottom(0)).ToVector<float>();
    const std::vector<float> labels = net.tensor(judge.bottom(1)).ToVector<float>();
    DOPPIO_REQUIRE(scores.size() == labels.size() * review.classes,
                   "the scores \"{}\" change their shape.", judge.bottom(0));
    // A net may score several parts of each record, such as the steps of a sequence.
    const auto rows = static_cast<int64_t>(labels.size());
    const bool scores_records = rows == BatchSizeOf(net);
    for (int64_t i = 0; i < (scores_records ? items : rows); ++i) {
      if (IsEvaluatedLabel(labels[i], review.classes, judge)) {
        add_item(i, static_cast<int>(labels[i]), &scores[i * review.classes], scores_records);
      }
    }
  });
  DOPPIO_REQUIRE(!review.confusion.empty(), "no item of the test has a class.");
  return review;
}

}  // namespace caffe
