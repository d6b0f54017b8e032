#include "layers/recurrent/cell_layer.hpp"

#include <algorithm>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "io/blob_proto.hpp"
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
void CellLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const auto require_width = [&](int weight, const Shape& input, int64_t width) {
    const int64_t expected = this->blobs_[weight]->shape(1);
    DOPPIO_REQUIRE(width == expected, "its weights are for {} inputs, but its bottom of {} has {}.",
                   expected, input, width);
  };
  const Shape& x = bottom[0]->dims();
  require_width(kInputWeight, x, StepWidth(x));
  steps_ = x[0];
  streams_ = x[1];
  DOPPIO_REQUIRE(
      bottom[1]->dims() == x.Sub(0, 2),
      "its second bottom, the markers of continuation, must be steps x streams, {}, not {}.",
      x.Sub(0, 2), bottom[1]->dims());
  if (has_static_) {
    require_width(kStaticWeight, bottom[2]->dims(), StaticWidth(bottom[2]->dims(), streams_));
  }
  top[0]->Resize({steps_, streams_, units()});
  const Shape state = {1, streams_, units()};
  for (int i = 0; i < exposed_count(); ++i) {
    const Shape& given = bottom[bottom.size() - exposed_count() + i]->dims();
    DOPPIO_REQUIRE(given == state, "its hidden state must be {}, not {}.", state, given);
    top[1 + i]->Resize(state);
  }
}

template <typename Dtype>
double CellLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  double products = 0;
  for (size_t i = 0; i < this->blobs_.size(); ++i) {
    const Shape& weight = this->blobs_[i]->dims();
    const double uses = has_static_ && i == kStaticWeight ? 1 : steps_;
    products += weight.rank() == 2 ? uses * weight.count() : 0;
  }
  return 2 * products * streams_;
}

template <typename Dtype>
void CellLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  Tensor constant = this->weight(kBias);
  if (has_static_) {
    constant = kernels::Add(context, Project(StaticRows(bottom), kStaticWeight), constant);
  }
  const Tensor varying = Project(InputRows(bottom), kInputWeight);
  const Tensor inputs = kernels::Add(
      context, context.Reshaped(varying, {steps_, streams_, varying.size(1)}), constant);
  Trace trace = ForwardCell({this->weight(recurrent_weight()), bottom[1]->data_tensor()},
                            context.Reshaped(inputs, varying.shape()), FirstState(bottom));
  LogMagnitude("input of the gates", inputs);
  top[0]->set_data(trace.output);
  PassOnState(trace, top);
  this->Save(std::move(trace.kept));
}

template <typename Dtype>
void CellLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                    const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const int64_t rows = steps_ * streams_;
  const Tensor cont = bottom[1]->data_tensor();
  const Tensor dy = context.Reshaped(top[0]->diff_tensor(), {rows, units()});
  const Tensor dgates = BackwardCell({this->weight(recurrent_weight()), cont}, dy);
  LogMagnitude("gradient of the gates", dgates);

  const Tensor carried = kernels::Multiply(context, this->saved(0).Slice(0, 0, rows),
                                           context.Reshaped(cont, {rows, 1}));
  ProjectGradient(carried, recurrent_weight(), dgates, false);
  AddBiasGradient(kBias, dgates);
  vector<Tensor> gradients(bottom.size());
  gradients[0] = ProjectGradient(InputRows(bottom), kInputWeight, dgates, propagate_down[0]);
  if (has_static_) {
    const Shape by_step = {steps_, streams_, dgates.size(1)};
    const Tensor total = kernels::SumTo(context, context.Reshaped(dgates, by_step), by_step.Sub(1));
    gradients[2] = ProjectGradient(StaticRows(bottom), kStaticWeight, total, propagate_down[2]);
  }
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (propagate_down[i]) {
      gradients[i].defined() ? bottom[i]->set_diff(gradients[i]) : bottom[i]->diff()->Clear();
    }
  }
}

template <typename Dtype>
Tensor CellLayer<Dtype>::Project(const Tensor& rows, int index) const {
  return kernels::MatMul(this->context(), rows, this->weight(index).Transposed());
}

template <typename Dtype>
Tensor CellLayer<Dtype>::ProjectGradient(const Tensor& rows, int index, const Tensor& dy,
                                         bool for_rows) {
  if (this->param_propagate_down(index)) {
    this->AddWeightGradient(index, kernels::MatMul(this->context(), dy.Transposed(), rows));
  }
  return for_rows ? kernels::MatMul(this->context(), dy, this->weight(index)) : Tensor();
}

template <typename Dtype>
void CellLayer<Dtype>::AddBiasGradient(int index, const Tensor& dy) {
  if (this->param_propagate_down(index)) {
    this->AddWeightGradient(index, kernels::SumTo(this->context(), dy, {dy.size(1)}));
  }
}

template <typename Dtype>
Tensor CellLayer<Dtype>::InputRows(const Blobs<Dtype>& bottom) const {
  return this->context().Reshaped(bottom[0]->data_tensor(),
                                  {steps_ * streams_, bottom[0]->dims().count(2)});
}

template <typename Dtype>
Tensor CellLayer<Dtype>::StaticRows(const Blobs<Dtype>& bottom) const {
  return this->context().Reshaped(bottom[2]->data_tensor(), {streams_, bottom[2]->dims().count(1)});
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
vector<Tensor> CellLayer<Dtype>::FirstState(const Blobs<Dtype>& bottom) const {
  const Context& context = this->context();
  const Shape shape = {streams_, units()};
  vector<Tensor> state;
  for (int i = 0; i < state_count(); ++i) {
    if (options().expose_hidden()) {
      state.push_back(
          context.Reshaped(bottom[bottom.size() - state_count() + i]->data_tensor(), shape));
    } else if (!state_.empty() && state_[i].size(0) >= streams_) {
      state.push_back(state_[i].Slice(0, 0, streams_));
    } else {
      state.push_back(context.Zeros(shape, ElementTypeOf<Dtype>()));
    }
  }
  return state;
}

template <typename Dtype>
void CellLayer<Dtype>::PassOnState(const Trace& trace, const Blobs<Dtype>& top) {
  state_.clear();
  for (int i = 0; i < state_count(); ++i) {
    const Tensor rows = trace.kept[i].Slice(0, steps_ * streams_, streams_);
    const Tensor last = rows.Clone(Layout::kPlain, HeapOf(rows.device()));
    LogMagnitude(i == 0 ? "last hidden state" : "last cell state", last);
    options().expose_hidden() ? top[1 + i]->set_data(last) : state_.push_back(last);
  }
}

template <typename Dtype>
void CellLayer<Dtype>::LogMagnitude(const char* what, const Tensor& values) const {
  if (options().debug_info()) {
    const Context& context = this->context();
    const Tensor sizes =
        kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kAbs), values);
    const double sum = kernels::SumTo(context, sizes, {}).Item();
    LOG(INFO) << "    Layer " << this->layer_param_.name() << ", " << what << ": "
              << sum / std::max<int64_t>(values.count(), 1);
  }
}

DOPPIO_INSTANTIATE(CellLayer);

}  // namespace caffe
