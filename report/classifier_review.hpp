// Running a classifier over its test data, to see what it gets wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

struct ClassifierMistake {
  int64_t item;  // Its place in the test data, from 0.
  int actual;
  int predicted;
  double probability;      // Of the predicted class.
  double loss;             // Minus the logarithm of the actual class's probability.
  Image picture = {};      // Empty if the input is not one.
  std::string place = {};  // Its file, or its line in a list, if the source says.
};

struct ClassifierReview {
  int classes = 0;
  // How many items there were of each (actual, predicted) that occurred.
  std::map<std::pair<int, int>, int64_t> confusion;
  // Those with the highest loss, the highest first.
  std::vector<ClassifierMistake> mistakes;
  // The names of the classes, if the weights hold any.
  std::vector<std::string> learnt_names = {};
};

// Whether the net has a layer that holds scores to class labels, as Accuracy does.
bool ScoresClasses(const NetParameter& net);

// Runs such a net, of only the layers that its state chooses, for some batches. Calls `progress`
// with the number that are done. Throws unless each item has one label.
ClassifierReview ReviewClassifier(const NetParameter& definition, const std::string& weights,
                                  int batches, const std::function<void(int)>& progress);

}  // namespace caffe
