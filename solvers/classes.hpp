// Whether nets fit the named classes of their data.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Throws if a layer holds a data layer's labels against fewer scores than it has classes, or
// than a label of its list needs.
template <typename Dtype>
void RequireScoreForEachClass(const Net<Dtype>& net);

// Throws if a label means one class in training and another in a test.
void RequireSameClasses(const vector<string>& training, const vector<string>& test);

// Throws if the net is a classifier, and its data gives one of the classes that its weights have
// `learnt` another label.
template <typename Dtype>
void RequireLabelsAsLearnt(const vector<string>& learnt, const Net<Dtype>& net);

// Warns if ImageData has one class only, or gives each batch only a few of its classes.
template <typename Dtype>
void WarnOfNarrowBatches(const Net<Dtype>& train_net);

// Warns if this many batches end before ImageData has come to its last classes.
template <typename Dtype>
void WarnOfUntestedClasses(const Net<Dtype>& test_net, int batches);

}  // namespace caffe
