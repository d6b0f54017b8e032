#include "solvers/sgd_solvers.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <typeindex>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "framework/factored_gradient.hpp"
#include "framework/packed_weights.hpp"
#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "kernels/arithmetic.hpp"
#include "solvers/options.hpp"
#include "solvers/snapshots/history.hpp"

namespace caffe {
namespace {

// For checking before the base class builds the nets.
const SolverParameter& CheckedForRule(const SolverParameter& solver, kernels::UpdateRule rule) {
  CheckRuleOptions(solver, rule);
  return solver;
}

template <typename Dtype>
vector<shared_ptr<Blob<Dtype>>> ZerosLike(const Blobs<Dtype>& weights, int copies) {
  vector<shared_ptr<Blob<Dtype>>> blobs;
  for (int copy = 0; copy < copies; ++copy) {
    for (const Blob<Dtype>* weight : weights) {
      blobs.push_back(boost::make_shared<Blob<Dtype>>(weight->shape()));
    }
  }
  return blobs;
}

// Works out a gradient a few rows at a time, and uses each block while it is in the cache. So that
// of a large InnerProduct is never in memory.
void UpdateInBlocks(const Context& context, const kernels::UpdateSettings& settings,
                    const Factors& gradient, const kernels::UpdateTarget& target) {
  constexpr int64_t kBlockElements = int64_t{1} << 20;
  constexpr int64_t kFewestRows = 96;  // Each block packs the right factor again.
  const int64_t rows = gradient.left.size(0);
  const int64_t columns = gradient.right.size(1);
  const int64_t blocks =
      std::max<int64_t>(std::min(rows * columns / kBlockElements, rows / kFewestRows), 1);
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = rows * block / blocks;
    const int64_t count = rows * (block + 1) / blocks - first;
    const auto part_of = [&](const Tensor& whole) {
      return whole.defined() ? whole.Reshape({rows, columns}).Slice(0, first, count) : whole;
    };
    kernels::UpdateWeight(
        context, settings,
        kernels::MatMul(context, gradient.left.Slice(0, first, count), gradient.right),
        {part_of(target.weight), part_of(target.history), part_of(target.second_history)});
  }
}

// Undefined for zeros.
template <typename Dtype>
Tensor GradientOf(const Blob<Dtype>& weight) {
  return weight.diff()->known_zero() ? Tensor() : weight.diff_tensor();
}

// Leaves what was subtracted from the weight, or else zeros, in its diff.
template <typename Dtype>
void KeepUpdate(const Tensor& update, Blob<Dtype>* weight) {
  if (update.defined()) {
    weight->set_diff(update);
  } else {
    weight->diff()->Clear();
  }
}

// Weights that ShareData has tied must be updated one after the other.
template <typename Dtype>
bool ShareNoData(const Blobs<Dtype>& weights) {
  std::set<const SyncedMemory*> seen;
  return std::all_of(weights.begin(), weights.end(), [&](const Blob<Dtype>* weight) {
    return seen.insert(weight->data().get()).second;
  });
}

}  // namespace

template <typename Dtype>
SGDSolver<Dtype>::SGDSolver(const SolverParameter& param)
    : SGDSolver(param, kernels::UpdateRule::kSgd) {}

template <typename Dtype>
SGDSolver<Dtype>::SGDSolver(const string& param_file) : SGDSolver(ReadSolver(param_file)) {}

template <typename Dtype>
SGDSolver<Dtype>::SGDSolver(const SolverParameter& param, kernels::UpdateRule rule)
    : Solver<Dtype>(CheckedForRule(param, rule)), rule_(rule) {
  PreSolve();
}

template <typename Dtype>
SGDSolver<Dtype>::SGDSolver(const string& param_file, kernels::UpdateRule rule)
    : SGDSolver(ReadSolver(param_file), rule) {}

template <typename Dtype>
void SGDSolver<Dtype>::PreSolve() {
  const Blobs<Dtype>& weights = this->net_->learnable_params();
  history_ = ZerosLike(weights, kernels::HistoryCount(rule_));
  update_ = ZerosLike(weights, 1);
  temp_ = ZerosLike(weights, 1);
}

template <typename Dtype>
void SGDSolver<Dtype>::ApplyUpdate() {
  const Dtype rate = this->GetLearningRate();
  if (!IsBuiltIn()) {
    UpdateInStages(rate);
  } else if (this->net_->context().device() != nullptr &&
             ShareNoData(this->net_->learnable_params())) {
    UpdateTogether(rate);
  } else {
    UpdateInOnePass(rate);
  }
  ++this->iter_;
}

template <typename Dtype>
bool SGDSolver<Dtype>::IsBuiltIn() const {
  const std::type_index built_in[] = {typeid(SGDSolver),
                                      typeid(NesterovSolver<Dtype>),
                                      typeid(AdaGradSolver<Dtype>),
                                      typeid(RMSPropSolver<Dtype>),
                                      typeid(AdaDeltaSolver<Dtype>),
                                      typeid(AdamSolver<Dtype>),
                                      typeid(AdamWSolver<Dtype>)};
  return std::count(std::begin(built_in), std::end(built_in), std::type_index(typeid(*this))) > 0;
}

template <typename Dtype>
void SGDSolver<Dtype>::CheckOptionsOfRule(const SolverParameter& param) const {
  CheckRuleOptions(decoupled_ ? OptionsOfAdamW(param) : param, rule_);
}

template <typename Dtype>
bool SGDSolver<Dtype>::SupportsPerWeightUpdate() const {
  return this->param_.clip_gradients() < 0 && IsBuiltIn();
}

template <typename Dtype>
void SGDSolver<Dtype>::UpdateInOnePass(Dtype rate) {
  const double clip_factor = ClipFactor();
  for (size_t i = 0; i < this->net_->learnable_params().size(); ++i) {
    UpdateScaled(i, rate, clip_factor);
  }
}

template <typename Dtype>
void SGDSolver<Dtype>::UpdateScaled(int param_id, Dtype rate, double clip_factor) {
  Blob<Dtype>& weight = *this->net_->learnable_params()[param_id];
  if (IsFrozen(param_id)) {
    weight.diff()->Clear();
    return;
  }
  RunRule(param_id, WholeSettings(param_id, rate, clip_factor),
          weight.mutable_data_tensor(this->net_->context().device()));
}

template <typename Dtype>
void SGDSolver<Dtype>::UpdateTogether(Dtype rate) {
  const Context& context = this->net_->context();
  const kernels::Clipping clipping = MeasureGradient();
  Blobs<Dtype> weights;
  vector<kernels::WeightUpdate> updates;
  for (size_t i = 0; i < this->net_->learnable_params().size(); ++i) {
    Blob<Dtype>& weight = *this->net_->learnable_params()[i];
    if (IsFrozen(i)) {
      weight.diff()->Clear();
      continue;
    }
    const auto rounded = KeptFilters(context, weight.dims(), weight.data().get());
    weights.push_back(&weight);
    updates.push_back({WholeSettings(i, rate, 1), GradientOf(weight),
                       TargetOf(i, weight.mutable_data_tensor(context.device())),
                       rounded != nullptr ? *rounded : Tensor()});
  }
  const vector<Tensor> subtracted = kernels::UpdateWeights(context, updates, clipping);
  for (size_t i = 0; i < weights.size(); ++i) {
    if (updates[i].rounded.defined()) {
      weights[i]->data()->KeepRounded(weights[i]->data()->version(), updates[i].rounded);
    }
    KeepUpdate(subtracted[i], weights[i]);
  }
}

template <typename Dtype>
void SGDSolver<Dtype>::UpdateInStages(Dtype rate) {
  ClipGradients();
  for (size_t i = 0; i < this->net_->learnable_params().size(); ++i) {
    if (IsInteger(this->net_->learnable_params()[i]->type())) {
      continue;
    }
    Normalize(i);
    Regularize(i);
    ComputeUpdateValue(i, rate);
  }
  this->net_->Update();
}

template <typename Dtype>
void SGDSolver<Dtype>::ClipGradients() {
  const double factor = ClipFactor();
  for (Blob<Dtype>* weight : this->net_->learnable_params()) {
    weight->scale_diff(factor);
  }
}

template <typename Dtype>
void SGDSolver<Dtype>::Normalize(int param_id) {
  this->net_->learnable_params()[param_id]->scale_diff(Dtype{1} / this->param_.iter_size());
}

template <typename Dtype>
void SGDSolver<Dtype>::Regularize(int param_id) {
  Blob<Dtype>& weight = *this->net_->learnable_params()[param_id];
  // A mask of infinities would decay to NaN, even at a rate of 0.
  if (IsFrozen(param_id) && !kernels::AllFinite(this->net_->context(), weight.data_tensor())) {
    return;
  }
  weight.set_diff(kernels::WithDecay(this->net_->context(), DecayOf(param_id), weight.diff_tensor(),
                                     weight.data_tensor()));
}

template <typename Dtype>
void SGDSolver<Dtype>::ComputeUpdateValue(int param_id, Dtype rate) {
  const Tensor weight = this->net_->learnable_params()[param_id]->data_tensor();
  const Tensor scratch = weight.Clone(Layout::kPlain, this->net_->context().allocator);
  RunRule(param_id, RuleSettings(param_id, rate), scratch);
}

// As in Caffe, the limit is on the sum over iter_size batches, not on their mean.
template <typename Dtype>
kernels::Clipping SGDSolver<Dtype>::MeasureGradient() {
  const double limit = this->param_.clip_gradients();
  if (limit < 0) {
    return {Tensor(), limit};
  }
  vector<Tensor> gradients;
  for (const Blob<Dtype>* weight : this->net_->learnable_params()) {
    if (!weight->diff()->known_zero()) {
      gradients.push_back(weight->diff_tensor());
    }
  }
  const Tensor norm = kernels::GradientNorm(this->net_->context(), gradients);
  if (this->display_due() && norm.Item() > limit) {
    this->observer().OnClipping(norm.Item(), limit);
  }
  return {norm, limit};
}

template <typename Dtype>
double SGDSolver<Dtype>::ClipFactor() {
  const kernels::Clipping clipping = MeasureGradient();
  if (!clipping.norm.defined()) {
    return 1;
  }
  const double norm = clipping.norm.Item();
  return norm > clipping.limit ? clipping.limit / norm : 1;
}

template <typename Dtype>
bool SGDSolver<Dtype>::IsFrozen(int param_id) const {
  return this->net_->params_lr()[param_id] == 0 && history_[param_id]->data()->known_zero();
}

template <typename Dtype>
kernels::WeightDecay SGDSolver<Dtype>::DecayOf(int param_id) const {
  const double strength = decoupled_ ? 0 : this->param_.weight_decay();
  return {strength * this->net_->params_weight_decay()[param_id],
          this->param_.regularization_type() == "L1"};
}

template <typename Dtype>
kernels::UpdateSettings SGDSolver<Dtype>::RuleSettings(int param_id, Dtype rate) const {
  const SolverParameter& param = this->param_;
  kernels::UpdateSettings settings = {};
  settings.rule = rule_;
  settings.gradient_scale = 1;
  settings.rate = rate * this->net_->params_lr()[param_id];
  settings.momentum = param.momentum();
  settings.delta = param.delta();
  settings.return_update = true;
  if (rule_ == kernels::UpdateRule::kRmsProp) {
    settings.square_decay = param.rms_decay();
  } else if (rule_ == kernels::UpdateRule::kAdaDelta) {
    settings.square_decay = param.momentum();
  } else if (rule_ == kernels::UpdateRule::kAdam) {
    const int updates = this->iter_ + 1;
    settings.square_decay = param.momentum2();
    const double root_correction = std::sqrt(1 - std::pow(settings.square_decay, updates));
    if (decoupled_) {
      settings.shrink =
          settings.rate * param.weight_decay() * this->net_->params_weight_decay()[param_id];
      settings.delta *= root_correction;
    }
    settings.rate *= root_correction / (1 - std::pow(settings.momentum, updates));
  }
  return settings;
}

template <typename Dtype>
kernels::UpdateSettings SGDSolver<Dtype>::WholeSettings(int param_id, Dtype rate,
                                                        double clip_factor) const {
  kernels::UpdateSettings settings = RuleSettings(param_id, rate);
  settings.gradient_scale = clip_factor / this->param_.iter_size();
  settings.decay = DecayOf(param_id);
  settings.return_update = this->keeps_updates();
  return settings;
}

template <typename Dtype>
kernels::UpdateTarget SGDSolver<Dtype>::TargetOf(int param_id, const Tensor& weight) {
  Device* const device = this->net_->context().device();
  kernels::UpdateTarget target = {weight, history_[param_id]->mutable_data_tensor(device),
                                  Tensor()};
  if (kernels::HistoryCount(rule_) == 2) {
    target.second_history =
        history_[this->net_->learnable_params().size() + param_id]->mutable_data_tensor(device);
  }
  return target;
}

template <typename Dtype>
void SGDSolver<Dtype>::RunRule(int param_id, const kernels::UpdateSettings& settings,
                               const Tensor& weight) {
  Blob<Dtype>& blob = *this->net_->learnable_params()[param_id];
  const kernels::UpdateTarget target = TargetOf(param_id, weight);
  if (const Factors factors = FactorsOf(blob.diff().get());
      factors.left.defined() && !settings.return_update) {
    UpdateInBlocks(this->net_->context(), settings, factors, target);
    blob.diff()->Clear();
    return;
  }
  KeepUpdate(kernels::UpdateWeight(this->net_->context(), settings, GradientOf(blob), target),
             &blob);
}

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverState(const string& model_filename) {
  if (this->param_.snapshot_format() == SolverParameter::HDF5) {
    SnapshotSolverStateToHDF5(model_filename);
  } else {
    SnapshotSolverStateToBinaryProto(model_filename);
  }
}

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverStateToBinaryProto(const string& model_filename) {
  WriteState(CurrentState(),
             {this->iter_, model_filename, this->SnapshotFilename(".solverstate"), false});
}

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverStateToHDF5(const string& model_filename) {
  WriteState(CurrentState(),
             {this->iter_, model_filename, this->SnapshotFilename(".solverstate.h5"), true});
}

template <typename Dtype>
std::function<void(const SnapshotFiles&)> SGDSolver<Dtype>::CaptureSolverState() {
  if (!IsBuiltIn()) {
    return nullptr;
  }
  return [state = CurrentState()](const SnapshotFiles& files) mutable {
    WriteState(std::move(state), files);
  };
}

template <typename Dtype>
void SGDSolver<Dtype>::RestoreSolverStateFromBinaryProto(const string& state_file) {
  Resume(ReadBinaryState(state_file), state_file);
}

template <typename Dtype>
void SGDSolver<Dtype>::RestoreSolverStateFromHDF5(const string& state_file) {
  Resume(ReadHdf5State(state_file), state_file);
}

template <typename Dtype>
int64_t SGDSolver<Dtype>::HistoryElements() const {
  int64_t elements = 0;
  for (const auto& blob : history_) {
    elements += blob->dims().count();
  }
  return elements;
}

template <typename Dtype>
SavedState SGDSolver<Dtype>::CurrentState() const {
  SavedState state = {this->iter_, this->current_step_, "", {}};
  state.minimum_loss = this->minimum_loss_;
  state.last_event = this->iter_last_event_;
  state.parts = this->SaveParts();
  state.history = CaptureHistory(history_);
  return state;
}

template <typename Dtype>
void SGDSolver<Dtype>::Resume(const SavedState& state, const string& state_file) {
  RestoreWeightsAndHistory(state, state_file, this->type(), this->net_.get(), history_);
  this->iter_ = state.iteration;
  this->current_step_ = state.schedule_step;
  this->minimum_loss_ = state.minimum_loss;
  this->iter_last_event_ = state.last_event;
  At(state_file, [&] { this->RestoreParts(state.parts); });
}

template <typename Dtype>
AdamWSolver<Dtype>::AdamWSolver(const SolverParameter& param)
    : SGDSolver<Dtype>(OptionsOfAdamW(param), kernels::UpdateRule::kAdam) {
  this->decoupled_ = true;
}

template <typename Dtype>
AdamWSolver<Dtype>::AdamWSolver(const string& param_file) : AdamWSolver(ReadSolver(param_file)) {}

DOPPIO_INSTANTIATE(SGDSolver);
DOPPIO_INSTANTIATE(AdamWSolver);

}  // namespace caffe
