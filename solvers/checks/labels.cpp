// Whether nets fit the classes and the labels of their data.
#include <algorithm>
#include <cmath>
#include <set>

#include "framework/layer_kinds.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/checks/problems.hpp"

namespace caffe::checks {
namespace {

bool ReadsClassLabels(const LayerView& layer) {
  return IsKind(layer.param, LayerKind::kReadsClassLabels);
}

// The first layer that names its classes, or null.
const LayerView* LayerWithClassNames(const NetView& net) {
  const auto found = std::find_if(net.layers.begin(), net.layers.end(), [](const LayerView& layer) {
    return !layer.class_names.empty();
  });
  return found != net.layers.end() ? &*found : nullptr;
}

// The same, if the net is a classifier.
const LayerView* ClassifiedData(const NetView& net) {
  return std::any_of(net.layers.begin(), net.layers.end(), ReadsClassLabels)
             ? LayerWithClassNames(net)
             : nullptr;
}

// The nearest layer with a num_output from which the first bottom of `reader` comes, or `reader`.
const LayerView& ClassifierBelow(const NetView& net, int reader) {
  int blob = net.layers[reader].bottoms[0];
  for (int below = reader - 1; below >= 0; --below) {
    const LayerView& layer = net.layers[below];
    if (std::count(layer.tops.begin(), layer.tops.end(), blob) == 0 || layer.bottoms.empty()) {
      continue;
    }
    if (layer.param.has_inner_product_param() || layer.param.has_convolution_param()) {
      return layer;
    }
    blob = layer.bottoms[0];
  }
  return net.layers[reader];
}

// The layers that take the labels of `source`, unchanged, for classes.
vector<int> ReadersOfLabels(const NetView& net, int source) {
  std::set<int> labels = {net.layers[source].tops[1]};
  vector<int> readers;
  for (int i = source + 1; i < static_cast<int>(net.layers.size()); ++i) {
    const LayerView& layer = net.layers[i];
    if (IsKind(layer.param, LayerKind::kFanOut) && labels.count(layer.bottoms[0]) > 0) {
      labels.insert(layer.tops.begin(), layer.tops.end());
    } else if (ReadsClassLabels(layer) && layer.bottoms.size() > 1 &&
               labels.count(layer.bottoms[1]) > 0 && net.blobs[layer.bottoms[0]].count() > 0 &&
               net.blobs[layer.bottoms[1]].count() > 0) {
      readers.push_back(i);
    } else {
      for (const int top : layer.tops) {
        labels.erase(top);  // A layer that runs in place gives other labels.
      }
    }
  }
  return readers;
}

// A database's labels are known only as they are read, but a list's can be checked at once.
void AddWrongListedLabel(const LayerView& source, const LayerView& reader, int64_t classes,
                         Problems* problems) {
  const auto ignores = [](const auto& options, double label) {
    return options.has_ignore_label() && options.ignore_label() == label;
  };
  const auto is_wrong = [&](double label) {
    return !(label >= 0 && label < classes && label == std::floor(label)) &&
           !ignores(reader.param.loss_param(), label) &&
           !ignores(reader.param.accuracy_param(), label);
  };
  double label = 0;
  const string record = source.find_label ? source.find_label(is_wrong, &label) : "";
  if (!record.empty()) {
    problems->push_back(ProblemOf(reader,
                                  "a label is {:g}, but must be a whole number from 0 to {}.",
                                  label, classes - 1)
                            .CausedByRecord(record));
  }
}

Problems TooFewScoresIn(const NetView& net) {
  Problems problems;
  for (int i = 0; i < static_cast<int>(net.layers.size()); ++i) {
    const LayerView& source = net.layers[i];
    if (!source.bottoms.empty() || source.tops.size() < 2) {
      continue;
    }
    for (const int reader : ReadersOfLabels(net, i)) {
      const vector<int>& bottoms = net.layers[reader].bottoms;
      const int64_t scores = net.blobs[bottoms[0]].count() / net.blobs[bottoms[1]].count();
      if (scores < static_cast<int64_t>(source.class_names.size())) {
        problems.push_back(ProblemOf(ClassifierBelow(net, reader),
                                     "it has scores for {0} of the {1} classes that layer \"{2}\" "
                                     "reads. Set the classifier's num_output to {1}.",
                                     scores, source.class_names.size(), source.param.name()));
      }
      AddWrongListedLabel(source, net.layers[reader], scores, &problems);
    }
  }
  return problems;
}

}  // namespace

Problems TooFewScores(const Job& job) {
  Problems problems = TooFewScoresIn(job.train_net);
  for (size_t i = 0; i < job.test_nets.size(); ++i) {
    for (const Error& problem : TooFewScoresIn(job.test_nets[i])) {
      problems.push_back(problem.At(fmt::format("test net #{}", i)));
    }
  }
  return problems;
}

Problems OtherClassesInTests(const Job& job) {
  const LayerView* const trained = LayerWithClassNames(job.train_net);
  for (const NetView& net : job.test_nets) {
    const LayerView* const tested = LayerWithClassNames(net);
    if (trained == nullptr || tested == nullptr) {
      continue;
    }
    const vector<string>& known = trained->class_names;
    const vector<string>& test = tested->class_names;
    const auto [in_test, in_training] =
        std::mismatch(test.begin(), test.end(), known.begin(), known.end());
    if (in_test != test.end()) {
      return {ProblemOf(*tested,
                        "the label {} is \"{}\" in the test data, but {} in the training data. "
                        "Give both the same sub-folders; one may be empty.",
                        in_test - test.begin(), *in_test,
                        in_training != known.end() ? "\"" + *in_training + "\"" : "no class")};
    }
  }
  return {};
}

Problems OnlyOneClass(const Job& job) {
  const LayerView* const data = ClassifiedData(job.train_net);
  if (data == nullptr || data->class_names.size() != 1) {
    return {};
  }
  return {ProblemOf(*data,
                    "it has only the class \"{}\", so there is nothing to learn. Its source should "
                    "be the folder that has a sub-folder for each class.",
                    data->class_names[0])};
}

void RequireSameLabelsAsWeights(const vector<string>& learnt, const NetView& net) {
  const LayerView* const named = LayerWithClassNames(net);
  const bool has_boxes = named != nullptr && IsKind(named->param, LayerKind::kBoxSource);
  const LayerView* const data = has_boxes ? named : ClassifiedData(net);
  const char* const advice =
      has_boxes ? "Give its categories the names and the order of ids that they had in training."
                : "Labels follow the order of the sub-folders' names, so keep those of training; "
                  "one may be empty.";
  map<string, size_t> learnt_labels;
  for (size_t label = 0; label < learnt.size(); ++label) {
    learnt_labels.emplace(learnt[label], label);
  }
  const auto is_learnt = [&](const string& name) { return learnt_labels.count(name) > 0; };
  DOPPIO_REQUIRE(data == nullptr || learnt.empty() ||
                     std::any_of(data->class_names.begin(), data->class_names.end(), is_learnt),
                 "the weights have learnt classes such as \"{}\", and the data has none of them, "
                 "but such as \"{}\". {}",
                 learnt[0], data->class_names[0], advice);
  for (size_t label = 0; data != nullptr && label < data->class_names.size(); ++label) {
    const string& name = data->class_names[label];
    const auto found = learnt_labels.find(name);
    DOPPIO_REQUIRE(
        found == learnt_labels.end() || (label < learnt.size() && learnt[label] == name),
        "the weights have learnt \"{}\" as the label {}, but the data now gives that class {}. {}",
        name, found->second, label, advice);
  }
}

}  // namespace caffe::checks
