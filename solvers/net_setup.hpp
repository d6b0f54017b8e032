// Building a solver's nets, and giving them their first weights.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// On the device that the options choose, with the weights of `freeze` frozen.
template <typename Dtype>
shared_ptr<Net<Dtype>> MakeTrainNet(const SolverParameter& solver);

// They share the training net's device, weights and working memory.
template <typename Dtype>
vector<shared_ptr<Net<Dtype>>> MakeTestNets(const SolverParameter& solver, Net<Dtype>* train_net);

// Loads the files of `weights`, and returns those that have nothing for any of the nets.
template <typename Dtype>
vector<string> LoadInitialWeights(const SolverParameter& solver, Net<Dtype>* train_net,
                                  const vector<shared_ptr<Net<Dtype>>>& test_nets);

}  // namespace caffe
