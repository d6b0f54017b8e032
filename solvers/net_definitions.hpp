// The definitions of a solver's nets. The options must have passed CheckSolverOptions. Each net's
// state merges, in order: its phase, its own `state`, and the solver's train_state or test_state.
#pragma once

#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

NetParameter TrainNetDefinition(const SolverParameter& solver);

// One for each test_iter: every test_net_param, every test_net, then copies of net or net_param.
std::vector<NetParameter> TestNetDefinitions(const SolverParameter& solver);

}  // namespace caffe
