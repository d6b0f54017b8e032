#include "solvers/classes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/dataset.hpp"
#include "framework/graph/describe.hpp"
#include "layers/data/image_data_layer.hpp"

namespace caffe {
namespace {

bool JudgesClasses(const string& type) {
  static const std::set<string> kJudges = {"Accuracy", "HingeLoss", "InfogainLoss",
                                           "MultinomialLogisticLoss", "SoftmaxWithLoss"};
  return kJudges.count(type) > 0;
}

// Empty unless the net is a classifier whose data names its classes.
template <typename Dtype>
vector<string> JudgedClassesOf(const Net<Dtype>& net) {
  vector<string> names;
  for (const auto& layer : net.layers()) {
    if (JudgesClasses(layer->layer_param().type())) {
      return names;
    }
    const auto* const dataset = dynamic_cast<const ReadsDataset*>(layer.get());
    if (dataset != nullptr && names.empty()) {
      names = dataset->class_names();
    }
  }
  return {};
}

// Of each ImageData layer that is sorted by class, and has more pictures than `batches` take.
template <typename Dtype>
void WarnOfSortedPictures(const Net<Dtype>& net, int64_t batches, const char* consequence) {
  for (const auto& layer : net.layers()) {
    const auto* const source = dynamic_cast<const ImageDataLayer<Dtype>*>(layer.get());
    const int64_t taken = batches * layer->layer_param().image_data_param().batch_size();
    LOG_IF(WARNING,
           source != nullptr && taken < source->listed_records() && source->IsSortedByClass())
        << Describe(layer->layer_param()) << ": its " << source->listed_records()
        << " pictures are sorted by class, and " << fmt::format(fmt::runtime(consequence), taken);
  }
}

// The nearest layer with a num_output from which the first bottom of `layer` comes, or `layer`.
template <typename Dtype>
const LayerParameter& ClassifierBelow(const Net<Dtype>& net, int layer) {
  int blob = net.bottom_ids(layer)[0];
  for (int below = layer - 1; below >= 0; --below) {
    const vector<int>& tops = net.top_ids(below);
    const LayerParameter& param = net.layers()[below]->layer_param();
    if (std::count(tops.begin(), tops.end(), blob) == 0 || net.bottom_ids(below).empty()) {
      continue;
    }
    if (param.has_inner_product_param() || param.has_convolution_param()) {
      return param;
    }
    blob = net.bottom_ids(below)[0];
  }
  return net.layers()[layer]->layer_param();
}

// A database's labels are known only as they are read, but a list's can be checked at once.
template <typename Dtype>
void RequireListedLabelsBelow(int64_t classes, const Layer<Dtype>& source,
                              const LayerParameter& judge) {
  const auto* const list = dynamic_cast<const ImageDataLayer<Dtype>*>(&source);
  const auto ignores = [](const auto& options, double label) {
    return options.has_ignore_label() && options.ignore_label() == label;
  };
  const auto is_wrong = [&](double label) {
    return !(label >= 0 && label < classes && label == std::floor(label)) &&
           !ignores(judge.loss_param(), label) && !ignores(judge.accuracy_param(), label);
  };
  double label = 0;
  const string place = list != nullptr ? list->FindLabel(is_wrong, &label) : "";
  DOPPIO_REQUIRE(place.empty(),
                 "{}: a label is {:g}, but must be a whole number from 0 to {}. It comes from {}.",
                 Describe(judge), label, classes - 1, place);
}

template <typename Dtype>
void RequireScoresAbove(const Net<Dtype>& net, size_t source, int64_t classes) {
  std::set<int> labels = {net.top_ids(source)[1]};
  for (size_t layer = source + 1; layer < net.layers().size(); ++layer) {
    const string& type = net.layers()[layer]->layer_param().type();
    const vector<int>& bottoms = net.bottom_ids(layer);
    if (type == "Split" && labels.count(bottoms[0]) > 0) {
      labels.insert(net.top_ids(layer).begin(), net.top_ids(layer).end());
    } else if (JudgesClasses(type) && bottoms.size() > 1 && labels.count(bottoms[1]) > 0 &&
               net.bottom_vecs()[layer][1]->dims().count() > 0) {
      const Blobs<Dtype>& blobs = net.bottom_vecs()[layer];
      const int64_t scores = blobs[0]->dims().count() / blobs[1]->dims().count();
      DOPPIO_REQUIRE(scores >= classes,
                     "{0}: it has scores for {1} of the {2} classes that layer \"{3}\" reads. Set "
                     "the classifier's num_output to {2}.",
                     Describe(ClassifierBelow(net, layer)), scores, classes,
                     net.layer_names()[source]);
      RequireListedLabelsBelow(scores, *net.layers()[source], net.layers()[layer]->layer_param());
    } else {
      for (const int top : net.top_ids(layer)) {
        labels.erase(top);  // A layer that runs in place gives other labels.
      }
    }
  }
}

}  // namespace

template <typename Dtype>
void RequireScoreForEachClass(const Net<Dtype>& net) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const auto* const dataset = dynamic_cast<const ReadsDataset*>(net.layers()[layer].get());
    if (dataset != nullptr && net.top_ids(layer).size() > 1) {
      RequireScoresAbove(net, layer, static_cast<int64_t>(dataset->class_names().size()));
    }
  }
}

void RequireSameClasses(const vector<string>& training, const vector<string>& test) {
  for (size_t label = 0; !training.empty() && label < test.size(); ++label) {
    DOPPIO_REQUIRE(label < training.size() && training[label] == test[label],
                   "the label {} is \"{}\" in the test data, but {} in the training data. Give "
                   "both the same sub-folders; one may be empty.",
                   label, test[label],
                   label < training.size() ? "\"" + training[label] + "\"" : "no class");
  }
}

template <typename Dtype>
void RequireLabelsAsLearnt(const vector<string>& learnt, const Net<Dtype>& net) {
  const vector<string> now = JudgedClassesOf(net);
  map<string, size_t> learnt_labels;
  for (size_t label = 0; label < learnt.size(); ++label) {
    learnt_labels.emplace(learnt[label], label);
  }
  for (size_t label = 0; label < now.size(); ++label) {
    const auto found = learnt_labels.find(now[label]);
    DOPPIO_REQUIRE(
        found == learnt_labels.end() || (label < learnt.size() && learnt[label] == now[label]),
        "the weights have learnt \"{}\" as the label {}, but the data now gives that class {}. "
        "Labels follow the order of the sub-folders' names, so keep those of training; one may be "
        "empty.",
        now[label], found->second, label);
  }
}

template <typename Dtype>
void WarnOfNarrowBatches(const Net<Dtype>& train_net) {
  const vector<string> classes = JudgedClassesOf(train_net);
  LOG_IF(WARNING, classes.size() == 1)
      << "The training data has only the class \"" << ForTerminal(classes[0])
      << "\". Its source should be the folder that has a sub-folder for each class.";
  WarnOfSortedPictures(
      train_net, 1, "a batch takes {}, so the net learns one class at a time. Add shuffle: true.");
}

template <typename Dtype>
void WarnOfUntestedClasses(const Net<Dtype>& test_net, int batches) {
  WarnOfSortedPictures(test_net, batches,
                       "the test reads {}, so it may miss whole classes. Give it more batches.");
}

template void WarnOfNarrowBatches(const Net<float>&);
template void WarnOfNarrowBatches(const Net<double>&);
template void WarnOfUntestedClasses(const Net<float>&, int);
template void WarnOfUntestedClasses(const Net<double>&, int);
template void RequireLabelsAsLearnt(const vector<string>&, const Net<float>&);
template void RequireLabelsAsLearnt(const vector<string>&, const Net<double>&);
template void RequireScoreForEachClass(const Net<float>&);
template void RequireScoreForEachClass(const Net<double>&);

}  // namespace caffe
