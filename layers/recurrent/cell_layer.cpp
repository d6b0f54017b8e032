#include "layers/recurrent/cell_layer.hpp"

#include <algorithm>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/sequence/recurrence.hpp"
#include "graph/ops/sequence/watch_gradient.hpp"
#include "graph/ops/shape.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {
namespace {

// The size of one step of one stream.
int64_t StepWidth(const Shape& x) {
  DOPPIO_REQUIRE(x.rank() >= 2, "its first bottom must be steps x streams x ..., not {}.", x);
  return x.count(2);
}

int64_t StaticWidth(const Shape& input, int64_t streams) {
  DOPPIO_REQUIRE(
      input.rank() >= 1 && input[0] == streams,
      "its third bottom, the static input, must have one item for each of {} streams, but is {}.",
      streams, input);
  return input.count(1);
}

void LogMagnitude(const Context& context, const string& layer, const char* what,
                  const Tensor& values) {
  const Tensor sizes =
      kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kAbs), values);
  const double sum = kernels::SumTo(context, sizes, {}).Item();
  LOG(INFO) << "    Layer " << layer << ", " << what << ": "
            << sum / std::max<int64_t>(values.count(), 1);
}

}  // namespace

template <typename Dtype>
void CellLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(units() >= 1, "num_output is 0, but must be at least 1.");
  has_static_ = static_cast<int>(bottom.size()) > this->MinBottomBlobs();
  const int64_t width = gate_count() * units();
  const FillerParameter& filler = options().weight_filler();
  vector<WeightSpec> weights = {{{width, StepWidth(bottom[0]->dims())}, filler},
                                {{width}, options().bias_filler()}};
  if (has_static_) {
    weights.push_back({{width, StaticWidth(bottom[2]->dims(), bottom[0]->shape(1))}, filler});
  }
  weights.push_back({{width, units()}, filler});
  const vector<WeightSpec> own = OwnWeights();
  weights.insert(weights.end(), own.begin(), own.end());
  this->DeclareWeights(weights);
  Reset();
}

template <typename Dtype>
double CellLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  double products = 0;
  for (size_t i = 0; i < this->blobs_.size(); ++i) {
    const Shape& weight = this->blobs_[i]->dims();
    const double uses = has_static_ && i == kStaticWeight ? 1 : bottom[0]->dims()[0];
    products += weight.rank() == 2 ? uses * weight.count() : 0;
  }
  return 2 * products * bottom[0]->dims()[1];
}

template <typename Dtype>
void CellLayer<Dtype>::Lower(Lowering& g) {
  CheckBottoms(g);
  const graph::Recurrence recurrence = LowerRecurrence(g);
  const graph::Sequence sequence = LowerCell(g, recurrence);
  const Shape output = recurrence.cont.shape().Append(units());
  g.set_top(0, graph::Reshape(sequence.outputs, output));
  for (int part = 0; part < state_count(); ++part) {
    if (options().expose_hidden()) {
      g.set_top(1 + part, graph::Reshape(sequence.state[part], output.With(0, 1)));
    } else {
      g.WriteState(sequence.state[part], [this, part](const Tensor& last) { Carry(part, last); });
    }
  }
  if (options().debug_info()) {
    LogMagnitudes(g, recurrence, sequence);
  }
}

template <typename Dtype>
void CellLayer<Dtype>::SaveState(StatePart* state) const {
  state->add_integer(state_.size());  // So that zeros are a state too.
  for (const Tensor& carried : state_) {
    ToBlobProto(carried.To(carried.type()), Tensor(), state->add_blob());
  }
}

template <typename Dtype>
void CellLayer<Dtype>::RestoreState(const StatePart& state) {
  Reset();
  if (!Caffe::root_solver()) {
    return;
  }
  RequireIntact(state, state.blob().empty() || state.blob_size() == state_count());
  vector<Tensor> carried;
  for (const BlobProto& blob : state.blob()) {
    carried.push_back(DataOf(blob).To(ElementTypeOf<Dtype>()));
    RequireIntact(state, carried.back().rank() == 2 && carried.back().size(1) == units());
  }
  state_ = carried;
}

template <typename Dtype>
void CellLayer<Dtype>::CheckBottoms(const Lowering& g) const {
  const auto require_width = [&](int weight, const Shape& input, int64_t width) {
    const int64_t expected = g.weight(weight).size(1);
    DOPPIO_REQUIRE(width == expected, "its weights are for {} inputs, but its bottom of {} has {}.",
                   expected, input, width);
  };
  const Shape x = g.bottom(0).shape();
  require_width(kInputWeight, x, StepWidth(x));
  DOPPIO_REQUIRE(
      g.bottom(1).shape() == x.Sub(0, 2),
      "its second bottom, the markers of continuation, must be steps x streams, {}, not {}.",
      x.Sub(0, 2), g.bottom(1).shape());
  if (has_static_) {
    require_width(kStaticWeight, g.bottom(2).shape(), StaticWidth(g.bottom(2).shape(), x[1]));
  }
  const Shape state = {1, x[1], units()};
  for (int i = g.bottom_count() - exposed_count(); i < g.bottom_count(); ++i) {
    DOPPIO_REQUIRE(g.bottom(i).shape() == state, "its hidden state must be {}, not {}.", state,
                   g.bottom(i).shape());
  }
}

template <typename Dtype>
graph::Recurrence CellLayer<Dtype>::LowerRecurrence(Lowering& g) const {
  const graph::Value cont = g.bottom(1);
  // The bias joins the smaller of the two products.
  graph::Value inputs = graph::Gemm(graph::Flatten(g.bottom(0), 2), g.weight(kInputWeight),
                                    has_static_ ? graph::Value() : g.weight(kBias),
                                    /*transpose_weights=*/true);
  if (has_static_) {
    const graph::Value every_step =
        graph::Gemm(graph::Flatten(g.bottom(2), 1), g.weight(kStaticWeight), g.weight(kBias),
                    /*transpose_weights=*/true);
    const Shape by_step = cont.shape().Append(inputs.size(1));
    inputs = graph::Flatten(graph::Reshape(inputs, by_step) + every_step, 2);
  }
  if (options().debug_info()) {
    inputs = graph::WatchGradient(inputs, [this](const Context& context, const Tensor& gradient) {
      LogMagnitude(context, this->layer_param_.name(), "gradient of the gates", gradient);
    });
  }
  const int64_t streams = cont.size(1);
  graph::Values state;
  for (int part = 0; part < state_count(); ++part) {
    if (options().expose_hidden()) {
      state.push_back(graph::Flatten(g.bottom(g.bottom_count() - state_count() + part), 2));
    } else {
      state.push_back(g.ReadState({{streams, units()}, g.real_type()},
                                  [this, part, streams] { return CarriedState(part, streams); }));
    }
  }
  return {inputs, g.weight(recurrent_weight()), cont, state};
}

template <typename Dtype>
Tensor CellLayer<Dtype>::CarriedState(int part, int64_t streams) const {
  if (!state_.empty() && state_[part].size(0) >= streams) {
    return state_[part].Slice(0, 0, streams);
  }
  return this->context().Zeros({streams, units()}, ElementTypeOf<Dtype>());
}

template <typename Dtype>
void CellLayer<Dtype>::Carry(int part, const Tensor& value) {
  const Tensor copy = value.Clone(Layout::kPlain, HeapOf(value.device()));
  state_.resize(state_count(), copy);  // So that no part is ever undefined.
  state_[part] = copy;
}

template <typename Dtype>
void CellLayer<Dtype>::LogMagnitudes(Lowering& g, const graph::Recurrence& recurrence,
                                     const graph::Sequence& sequence) const {
  const auto log = [&](const char* what, graph::Value value) {
    g.WriteState(value, [this, what](const Tensor& values) {
      LogMagnitude(this->context(), this->layer_param_.name(), what, values);
    });
  };
  log("input of the gates", recurrence.inputs);
  for (int part = 0; part < state_count(); ++part) {
    log(part == 0 ? "last hidden state" : "last cell state", sequence.state[part]);
  }
}

DOPPIO_INSTANTIATE(CellLayer);

}  // namespace caffe
