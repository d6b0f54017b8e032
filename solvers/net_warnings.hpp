// Warnings of nets that Caffe trains, though they are rarely what was meant.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// The option in which two transformations differ so as to give other ranges of values, or null.
const char* DifferingOption(const TransformationParameter& a, const TransformationParameter& b);

// Of a loss that is given probabilities where it takes scores, and of a net with nothing to learn.
template <typename Dtype>
void WarnOfDoubtfulTraining(const Net<Dtype>& net);

// Of a test net that scales or centres its data otherwise than the training net does, and, unless
// the solver `has_weights` to start from, of its layers that the training net never trains.
template <typename Dtype>
void WarnOfDoubtfulTest(const Net<Dtype>& test_net, const Net<Dtype>& train_net, bool has_weights);

// Of options that their layers do not read; once for a layer that several of the nets have.
template <typename Dtype>
void WarnOfIgnoredOptions(const Net<Dtype>& train_net,
                          const vector<shared_ptr<Net<Dtype>>>& test_nets);

}  // namespace caffe
