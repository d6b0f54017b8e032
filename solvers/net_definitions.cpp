#include "solvers/net_definitions.hpp"

#include "io/prototxt.hpp"
#include "solvers/freezing.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

NetParameter GenericNet(const SolverParameter& solver) {
  return solver.has_net() ? ReadNet(FindFileOf(solver, "net", 0, solver.net()))
                          : solver.net_param();
}

void ApplySettings(const SolverParameter& solver, Phase phase, const NetState& from_solver,
                   NetParameter* net) {
  if (solver.has_precision()) {
    net->set_precision(solver.precision());
  }
  NetState state;
  state.set_phase(phase);
  state.MergeFrom(net->state());
  state.MergeFrom(from_solver);
  *net->mutable_state() = state;
}

}  // namespace

NetParameter TrainNetDefinition(const SolverParameter& solver) {
  NetParameter net;
  if (solver.has_train_net()) {
    net = ReadNet(FindFileOf(solver, "train_net", 0, solver.train_net()));
  } else {
    net = solver.has_train_net_param() ? solver.train_net_param() : GenericNet(solver);
  }
  ApplySettings(solver, TRAIN, solver.train_state(), &net);
  FreezeStatistics(solver, &net);
  return net;
}

std::vector<NetParameter> TestNetDefinitions(const SolverParameter& solver) {
  std::vector<NetParameter> nets(solver.test_net_param().begin(), solver.test_net_param().end());
  for (int i = 0; i < solver.test_net_size(); ++i) {
    nets.push_back(ReadNet(FindFileOf(solver, "test_net", i, solver.test_net(i))));
  }
  if (static_cast<int>(nets.size()) < solver.test_iter_size()) {
    nets.resize(solver.test_iter_size(), GenericNet(solver));
  }
  for (size_t i = 0; i < nets.size(); ++i) {
    ApplySettings(solver, TEST, solver.test_state().empty() ? NetState() : solver.test_state(i),
                  &nets[i]);
  }
  return nets;
}

}  // namespace caffe
