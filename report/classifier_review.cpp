#include "report/classifier_review.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "framework/dataset.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "framework/net/weight_files.hpp"
#include "framework/option_blocks.hpp"
#include "io/weights/weights.hpp"
#include "layers/data/base_data_layer.hpp"
#include "report/input_viewer.hpp"
#include "solvers/checks/checks.hpp"

namespace caffe {
namespace {

constexpr size_t kKeptMistakes = 24;

// The last of them, as any before it are of a net's auxiliary heads.
const LayerParameter* JudgeOf(const NetParameter& net) {
  const LayerParameter* judge = nullptr;
  for (const LayerParameter& layer : net.layer()) {
    // A loss that weighs mistakes by a matrix need not favour the likeliest class.
    if (layer.bottom_size() >= 2 && IsKind(layer, LayerKind::kReadsClassLabels) &&
        !ReadsBlock(layer.type(), "infogain_loss_param")) {
      judge = &layer;
    }
  }
  return judge;
}

const LayerParameter& LastWriterOf(const NetParameter& net, const std::string& blob) {
  return *std::find_if(net.layer().rbegin(), net.layer().rend(), [&](const LayerParameter& layer) {
    return std::count(layer.top().begin(), layer.top().end(), blob) > 0;
  });
}

std::optional<int> IgnoredLabel(const LayerParameter& judge) {
  if (judge.accuracy_param().has_ignore_label()) {
    return judge.accuracy_param().ignore_label();
  }
  return judge.loss_param().has_ignore_label() ? std::optional(judge.loss_param().ignore_label())
                                               : std::nullopt;
}

// The first blob of pictures that a source of data gives, one for each item; or nothing.
std::optional<std::string> PictureBlob(const NetParameter& definition, const Net<float>& net,
                                       int64_t items) {
  for (const LayerParameter& layer : definition.layer()) {
    if (layer.bottom().empty() && !layer.top().empty()) {
      const Shape& shape = net.blob(layer.top(0)).dims();
      if (shape.rank() > 0 && shape[0] == items && InputViewer::CanShow(shape.Sub(1))) {
        return layer.top(0);
      }
    }
  }
  return std::nullopt;
}

// Of the net's first source; -1 if that has no end.
int64_t RecordsOf(const Net<float>& net) {
  for (const auto& layer : net.layers()) {
    if (auto* const source = dynamic_cast<ReadsDataset*>(layer.get())) {
      const int64_t records = source->CountRecords();
      return records > 0 ? records : -1;
    }
  }
  return -1;
}

// Where the first source says that an item of its last batch came from; or nothing.
std::string PlaceOfItem(const Net<float>& net, size_t index) {
  for (const auto& layer : net.layers()) {
    if (const auto* source = dynamic_cast<const BasePrefetchingDataLayer<float>*>(layer.get())) {
      return index < source->origin().places.size() ? source->origin().places[index] : "";
    }
  }
  return "";
}

class Reviewer {
 public:
  Reviewer(const NetParameter& definition, const std::string& weights)
      : net_(definition), judge_(*JudgeOf(definition)), records_(RecordsOf(net_)) {
    const Shape& scores = net_.blob(judge_.bottom(0)).dims();
    const Shape& labels = net_.blob(judge_.bottom(1)).dims();
    DOPPIO_REQUIRE(scores.rank() >= 2 && scores.count(2) == 1 && labels.count() == scores[0],
                   "the scores \"{}\" are {}, so an item has more than one class.",
                   judge_.bottom(0), scores);
    review_.classes = scores[1];
    has_probabilities_ =
        IsKind(LastWriterOf(definition, judge_.bottom(0)), LayerKind::kGivesProbabilities);
    std::vector<std::string> kept = {judge_.bottom(0), judge_.bottom(1)};
    if (const auto blob = PictureBlob(definition, net_, scores[0])) {
      pictures_ = kept.emplace_back(*blob);
      viewer_.emplace(LastWriterOf(definition, pictures_), net_.blob(pictures_).dims().Sub(1));
    }
    review_.learnt_names = ReadClassNames(weights);
    checks::RequireLabelsAsLearnt(review_.learnt_names, checks::ViewOf(net_));
    net_.KeepOnly(kept, Net<float>::kForwardOnly);
    const LoadReport loaded = LoadWeightFiles<float>({weights}, {&net_});
    DOPPIO_REQUIRE(loaded.fresh.empty(), "{} has no weights for layer \"{}\".", weights,
                   loaded.fresh[0]);
  }

  void AddBatch() {
    net_.Forward();
    const std::vector<float> scores = net_.tensor(judge_.bottom(0)).ToVector<float>();
    const std::vector<float> labels = net_.tensor(judge_.bottom(1)).ToVector<float>();
    DOPPIO_REQUIRE(scores.size() == labels.size() * review_.classes,
                   "the scores \"{}\" change their shape.", judge_.bottom(0));
    batch_pictures_.clear();
    for (size_t i = 0; i < labels.size() && items_ != records_; ++i, ++items_) {
      if (labels[i] >= 0 && labels[i] < review_.classes && labels[i] != IgnoredLabel(judge_)) {
        AddItem(i, labels[i], &scores[i * review_.classes]);
      }
    }
  }

  const ClassifierReview& review() const { return review_; }

 private:
  // As for Accuracy, a class that only ties with the actual one beats it.
  int PredictedClass(int actual, const float* scores) const {
    int best = actual;
    for (int c = 0; c < review_.classes; ++c) {
      if (c != actual &&
          (best == actual ? !(scores[c] < scores[best]) : scores[c] > scores[best])) {
        best = c;
      }
    }
    return best;
  }

  void AddItem(size_t index, int actual, const float* scores) {
    const int predicted = PredictedClass(actual, scores);
    ++review_.confusion[{actual, predicted}];
    if (predicted == actual) {
      return;
    }
    ClassifierMistake mistake = {items_, actual, predicted, scores[predicted],
                                 -std::log(scores[actual])};
    if (!has_probabilities_) {
      double sum = 0;
      for (int c = 0; c < review_.classes; ++c) {
        sum += std::exp(scores[c] - scores[predicted]);
      }
      mistake.probability = 1 / sum;
      mistake.loss = std::log(sum) + scores[predicted] - scores[actual];
    }
    mistake.place = PlaceOfItem(net_, index);
    KeepIfAmongWorst(index, std::move(mistake));
  }

  void KeepIfAmongWorst(size_t index, ClassifierMistake mistake) {
    std::vector<ClassifierMistake>& worst = review_.mistakes;
    const auto place = std::find_if(worst.begin(), worst.end(),
                                    [&](const auto& other) { return other.loss < mistake.loss; });
    if (place == worst.end() && worst.size() == kKeptMistakes) {
      return;
    }
    if (viewer_) {
      mistake.picture = PictureAt(index);
    }
    // A test that is longer than its data comes round to the same items.
    const auto repeats = [&](const ClassifierMistake& other) {
      return viewer_ && other.actual == mistake.actual &&
             other.picture.pixels == mistake.picture.pixels;
    };
    if (std::none_of(worst.begin(), worst.end(), repeats)) {
      worst.insert(place, std::move(mistake));
      worst.resize(std::min(worst.size(), kKeptMistakes));
    }
  }

  Image PictureAt(size_t index) {
    if (batch_pictures_.empty()) {
      batch_pictures_ = net_.tensor(pictures_).ToVector<float>();
    }
    const size_t size = net_.blob(pictures_).dims().count(1);
    DOPPIO_REQUIRE(size == viewer_->item_size() && (index + 1) * size <= batch_pictures_.size(),
                   "the pictures \"{}\" change their shape.", pictures_);
    return viewer_->Show(&batch_pictures_[index * size]);
  }

  Net<float> net_;
  const LayerParameter& judge_;
  int64_t records_;  // None is counted twice.
  bool has_probabilities_ = false;
  std::string pictures_;  // The blob that `viewer_` shows, if there is one.
  std::optional<InputViewer> viewer_;
  std::vector<float> batch_pictures_;  // Read when first needed.
  int64_t items_ = 0;
  ClassifierReview review_;
};

}  // namespace

bool ScoresClasses(const NetParameter& net) { return JudgeOf(net) != nullptr; }

ClassifierReview ReviewClassifier(const NetParameter& definition, const std::string& weights,
                                  int batches, const std::function<void(int)>& progress) {
  DOPPIO_REQUIRE(ScoresClasses(definition), "the net has no Accuracy or SoftmaxWithLoss layer.");
  Reviewer reviewer(definition, weights);
  for (int batch = 1; batch <= batches; ++batch) {
    reviewer.AddBatch();
    progress(batch);
  }
  DOPPIO_REQUIRE(!reviewer.review().confusion.empty(), "no item of the test has a class.");
  return reviewer.review();
}

}  // namespace caffe
