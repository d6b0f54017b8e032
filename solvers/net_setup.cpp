#include "solvers/net_setup.hpp"

#include <boost/make_shared.hpp>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/device.hpp"
#include "framework/net/load_report.hpp"
#include "framework/net/weight_files.hpp"
#include "solvers/freezing.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

// A thread that has chosen its device keeps it, as in Caffe.
Device* DeviceFor(const SolverParameter& solver) {
  if (!solver.has_solver_mode() || solver.solver_mode() != SolverParameter::GPU ||
      Caffe::placement() != 0 || !Caffe::plan_enabled()) {
    return Caffe::device();
  }
  try {
    return &Device::Open(solver.device_id());
  } catch (const Error& error) {
    if (Device::Count() > 0) {
      throw error.At(PlaceOf(solver, "device_id"));
    }
    if (Caffe::root_solver()) {
      LOG_FIRST_N(WARNING, 1) << PlaceOf(solver, "solver_mode") << ": solver_mode is GPU, but "
                              << error.what() << " Using the CPU.";
    }
    return nullptr;
  }
}

}  // namespace

template <typename Dtype>
shared_ptr<Net<Dtype>> MakeTrainNet(const SolverParameter& solver) {
  auto net = boost::make_shared<Net<Dtype>>(TrainNetDefinition(solver));
  net->set_device(DeviceFor(solver));
  FreezeWeights(solver, net.get());
  return net;
}

template <typename Dtype>
vector<shared_ptr<Net<Dtype>>> MakeTestNets(const SolverParameter& solver, Net<Dtype>* train_net) {
  vector<shared_ptr<Net<Dtype>>> nets;
  for (const NetParameter& definition : TestNetDefinitions(solver)) {
    const auto net = boost::make_shared<Net<Dtype>>(definition);
    net->set_device(train_net->context().device());
    net->set_allocator(train_net->context().allocator);
    net->ShareTrainedLayersWith(train_net);
    nets.push_back(net);
  }
  return nets;
}

template <typename Dtype>
vector<string> LoadInitialWeights(const SolverParameter& solver, Net<Dtype>* train_net,
                                  const vector<shared_ptr<Net<Dtype>>>& test_nets) {
  vector<string> files;
  for (int i = 0; i < solver.weights_size(); ++i) {
    for (const string& file : SplitWeightFiles(solver.weights(i))) {
      files.push_back(FindFileOf(solver, "weights", i, file));
    }
  }
  if (files.empty()) {
    return {};
  }
  vector<Net<Dtype>*> nets = {train_net};
  for (const auto& test_net : test_nets) {
    nets.push_back(test_net.get());
  }
  const LoadReport report = LoadWeightFiles(files, nets);
  LogLoadReport(report, fmt::format("{}", fmt::join(files, ", ")));
  return report.unmatched_files;
}

template shared_ptr<Net<float>> MakeTrainNet(const SolverParameter&);
template shared_ptr<Net<double>> MakeTrainNet(const SolverParameter&);
template vector<shared_ptr<Net<float>>> MakeTestNets(const SolverParameter&, Net<float>*);
template vector<shared_ptr<Net<double>>> MakeTestNets(const SolverParameter&, Net<double>*);
template vector<string> LoadInitialWeights(const SolverParameter&, Net<float>*,
                                           const vector<shared_ptr<Net<float>>>&);
template vector<string> LoadInitialWeights(const SolverParameter&, Net<double>*,
                                           const vector<shared_ptr<Net<double>>>&);

}  // namespace caffe
