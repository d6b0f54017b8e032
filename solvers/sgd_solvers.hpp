// Stochastic gradient descent, and its variants. The arithmetic is in kernels/update.hpp.
#pragma once

#include "kernels/update.hpp"
#include "solvers/solver.hpp"

namespace caffe {

struct SavedState;

// Gradient descent with momentum, and the base of the other rules.
//
// The classes of this file update each weight in one pass, and skip those with an lr_mult of 0 and
// no history. For a program's own subclass, ApplyUpdate goes through the virtual stages instead.
template <typename Dtype>
class SGDSolver : public Solver<Dtype> {
 public:
  explicit SGDSolver(const SolverParameter& param);
  explicit SGDSolver(const string& param_file);

  const char* type() const override { return "SGD"; }
  void ApplyUpdate() override;

  // The optimizer state: one blob for each learnable weight, followed for AdaDelta and Adam by a
  // second blob for each. A blob takes no memory until it is used.
  const vector<shared_ptr<Blob<Dtype>>>& history() { return history_; }

 protected:
  SGDSolver(const SolverParameter& param, kernels::UpdateRule rule);
  SGDSolver(const string& param_file, kernels::UpdateRule rule);

  // Resets the history.
  void PreSolve();

  // The stages of an update, in order. Each changes the diffs. After the last, each diff holds the
  // value to subtract from its weight.
  virtual void ClipGradients();
  virtual void Normalize(int param_id);
  virtual void Regularize(int param_id);
  virtual void ComputeUpdateValue(int param_id, Dtype rate);

  void SnapshotSolverState(const string& model_filename) override;
  virtual void SnapshotSolverStateToBinaryProto(const string& model_filename);
  virtual void SnapshotSolverStateToHDF5(const string& model_filename);
  void RestoreSolverStateFromHDF5(const string& state_file) override;
  void RestoreSolverStateFromBinaryProto(const string& state_file) override;
  int64_t HistoryElements() const override;

  void CheckOptionsOfRule(const SolverParameter& param) const override;
  bool SupportsPerWeightUpdate() const override;
  void UpdateWeight(int param_id, Dtype rate) override { UpdateScaled(param_id, rate, 1); }

  vector<shared_ptr<Blob<Dtype>>> history_;
  // Scratch space for subclasses, in the shapes of the weights.
  vector<shared_ptr<Blob<Dtype>>> update_;
  vector<shared_ptr<Blob<Dtype>>> temp_;
  // Decoupled weight decay, as in AdamW: the decay is applied directly to the weights, and `delta`
  // is added after the bias correction.
  bool decoupled_ = false;

 private:
  bool IsBuiltIn() const;
  void UpdateInOnePass(Dtype rate);
  void UpdateScaled(int param_id, Dtype rate, double clip_factor);
  // Updates all the weights in one kernel, which on a GPU the host need not wait for.
  void UpdateTogether(Dtype rate);
  void UpdateInStages(Dtype rate);
  // Computes the gradient norm on the gradient's device, if clip_gradients is set.
  kernels::Clipping MeasureGradient();
  // The factor that scales the gradient norm down to clip_gradients; 1 if it is within the limit.
  double ClipFactor();
  bool IsFrozen(int param_id) const;
  kernels::WeightDecay DecayOf(int param_id) const;
  // The rule's settings, without gradient scaling or weight decay added to the gradient.
  kernels::UpdateSettings RuleSettings(int param_id, Dtype rate) const;
  // The rule's settings, with gradient scaling and weight decay.
  kernels::UpdateSettings WholeSettings(int param_id, Dtype rate, double clip_factor) const;
  // `weight` together with its optimizer state.
  kernels::UpdateTarget TargetOf(int param_id, const Tensor& weight);
  // Updates the history and subtracts the update from `weight`. The diff is left holding either the
  // update or zeros.
  void RunRule(int param_id, const kernels::UpdateSettings& settings, const Tensor& weight);

  std::function<void(const SnapshotFiles&)> CaptureSolverState() override;
  // The state on the host, with no model path. Later training does not change the result.
  SavedState CurrentState() const;
  // Throws, with nothing changed, if the state or its weights do not match this solver.
  void Resume(const SavedState& state, const string& state_file);

  kernels::UpdateRule rule_;
};

// Declares `Type`Solver, which differs from SGDSolver only in its rule.
#define DOPPIO_SOLVER_WITH_RULE(Type, rule)                          \
  template <typename Dtype>                                          \
  class Type##Solver : public SGDSolver<Dtype> {                     \
   public:                                                           \
    explicit Type##Solver(const SolverParameter& param)              \
        : SGDSolver<Dtype>(param, kernels::UpdateRule::rule) {}      \
    explicit Type##Solver(const string& param_file)                  \
        : SGDSolver<Dtype>(param_file, kernels::UpdateRule::rule) {} \
    const char* type() const override { return #Type; }              \
  }

DOPPIO_SOLVER_WITH_RULE(Nesterov, kNesterov);
DOPPIO_SOLVER_WITH_RULE(AdaGrad, kAdaGrad);
DOPPIO_SOLVER_WITH_RULE(RMSProp, kRmsProp);
DOPPIO_SOLVER_WITH_RULE(AdaDelta, kAdaDelta);
DOPPIO_SOLVER_WITH_RULE(Adam, kAdam);

#undef DOPPIO_SOLVER_WITH_RULE

// Adam with decoupled weight decay. Gives the same results as PyTorch's AdamW.
template <typename Dtype>
class AdamWSolver : public SGDSolver<Dtype> {
 public:
  explicit AdamWSolver(const SolverParameter& param);
  explicit AdamWSolver(const string& param_file);
  const char* type() const override { return "AdamW"; }
};

}  // namespace caffe
