// Building a solver's nets and loading their initial weights.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Builds the net on the device that the options select, and freezes the layers in `freeze`.
template <typename Dtype>
shared_ptr<Net<Dtype>> MakeTrainNet(const SolverParameter& solver);

// The test nets share the training net's device, weights and working memory.
template <typename Dtype>
vector<shared_ptr<Net<Dtype>>> MakeTestNets(const SolverParameter& solver, Net<Dtype>* train_net);

// Loads the files in `weights`, and returns those that match no layer of any net.
template <typename Dtype>
vector<string> LoadInitialWeights(const SolverParameter& solver, Net<Dtype>* train_net,
                                  const vector<shared_ptr<Net<Dtype>>>& test_nets);

}  // namespace caffe
