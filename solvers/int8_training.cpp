#include "solvers/int8_training.hpp"

#include <algorithm>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/int8/calibration.hpp"
#include "solvers/option_place.hpp"
#include "solvers/parallel/communicator.hpp"
#include "solvers/snapshots/run_state.hpp"

namespace caffe {
namespace {

constexpr int kCalibrationBatches = 8;

template <typename Dtype>
int64_t CountSimulating(const Net<Dtype>& net) {
  return std::count_if(net.layers().begin(), net.layers().end(), [](const auto& layer) {
    return layer->layer_param().has_input_quantization();
  });
}

// Leaves the net's data, random numbers and moving averages as they were.
template <typename Dtype>
std::map<int, Quantization> CalibrateOnFirstBatches(Net<Dtype>* net) {
  const vector<int> layers = Int8Candidates(*net);
  DOPPIO_REQUIRE(!layers.empty(),
                 "precision is INT8, but the net has no layer that can run in int8. That takes a "
                 "Convolution or InnerProduct layer with weights of its own and at least 3 input "
                 "channels, or 4 in each group.");
  const vector<StatePart> state = SaveNetState("", net);
  vector<Tensor> weights;
  for (const Blob<Dtype>* weight : net->learnable_params()) {
    weights.push_back(weight->tensor());
  }
  Calibration<Dtype> calibration(net, layers);
  for (int batch = 0; batch < kCalibrationBatches; ++batch) {
    calibration.Observe();
  }
  for (size_t i = 0; i < weights.size(); ++i) {
    net->learnable_params()[i]->set_data(weights[i]);
  }
  RestoreNetState(state, "", net);
  calibration.RequireFiniteInputs();
  return calibration.InputQuantizations();
}

Quantization AsOnFirstRank(const Quantization& own, Communicator* ranks) {
  const vector<double> first =
      GatherFromRanks(ranks, {own.scales[0], static_cast<double>(own.zero_points[0])})[0];
  return {{static_cast<float>(first[0])}, {static_cast<int32_t>(first[1])}, 0};
}

}  // namespace

template <typename Dtype>
void PrepareInt8Training(Solver<Dtype>* solver) {
  Net<Dtype>& net = *solver->net();
  if (net.precision() != INT8) {
    return;
  }
  DOPPIO_REQUIRE(solver->param().snapshot_format() != SolverParameter::HDF5,
                 "{}: HDF5 snapshots cannot keep the input ranges of `precision: INT8`. Use "
                 "`snapshot_format: BINARYPROTO`.",
                 PlaceOf(solver->param(), "snapshot_format"));
  const bool calibrates = CountSimulating(net) == 0;
  if (calibrates) {
    Communicator* const ranks = solver->ranks();
    for (const auto& [layer, own] :
         At("calibrating for int8", [&] { return CalibrateOnFirstBatches(&net); })) {
      net.set_input_quantization(layer, ranks != nullptr ? AsOnFirstRank(own, ranks) : own);
    }
  }
  for (const auto& test_net : solver->test_nets()) {
    test_net->ShareTrainedLayersWith(&net);
  }
  LOG_IF(INFO, Caffe::root_solver())
      << "Simulating int8 in " << Counted(CountSimulating(net), "layer")
      << ", with input ranges from "
      << (calibrates ? "the first batches." : "the starting weights.");
}

template void PrepareInt8Training(Solver<float>*);
template void PrepareInt8Training(Solver<double>*);

}  // namespace caffe
