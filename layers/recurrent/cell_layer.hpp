#pragma once

#include "kernels/recurrent.hpp"
#include "layers/recurrent/recurrent_layer.hpp"

namespace caffe {
inline namespace doppio {

// Runs a cell of H = num_output units over T steps of N independent streams.
//
// Bottoms: x, (T, N, ...); cont, (T, N), which is 0 at the first step of a sequence and else 1;
// optionally a static input, (N, ...), that every step sees. Top: (T, N, H).
// Weights: those of x, the bias, those of the static input, those of h, then the cell's own.
//
// The state is carried from one forward pass into the next. A smaller batch keeps that of its
// first streams; a larger one starts from zeros. With expose_hidden the state comes from further
// bottoms and goes to further tops instead, each (1, N, H). As in Caffe, no gradient flows through
// it either way.
template <typename Dtype>
class CellLayer : public RecurrentLayer<Dtype> {
 public:
  using RecurrentLayer<Dtype>::RecurrentLayer;

  int ExactNumTopBlobs() const override { return 1 + exposed_count(); }
  bool AllowForceBackward(int bottom_index) const override {
    return bottom_index == 0 || (bottom_index == 2 && has_static_);
  }
  Reads backward_reads() const override { return Reads::kInputs; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reset() override { state_.clear(); }
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

 protected:
  // What a cell computes over a sequence, as the matrices of kernels/recurrent.hpp.
  struct Trace {
    Tensor output;
    // Becomes saved(): the history of each part of the state, h first, then whatever else.
    vector<Tensor> kept;
  };

  virtual int gate_count() const = 0;
  int state_count() const override = 0;
  virtual vector<WeightSpec> OwnWeights() const { return {}; }
  // `inputs`, (T N, gates * H), are the bottoms' share of the gates' arguments.
  virtual Trace ForwardCell(const kernels::Recurrence& recurrence, const Tensor& inputs,
                            const vector<Tensor>& state) = 0;
  // From the gradient of the output to that of the inputs. Adds those of the cell's own weights.
  virtual Tensor BackwardCell(const kernels::Recurrence& recurrence, const Tensor& dy) = 0;

  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

  // There is no unrolled net for a subclass to change.
  void FillUnrolledNet(NetParameter* net_param) const final {}

  using RecurrentLayer<Dtype>::exposed_count;
  using RecurrentLayer<Dtype>::options;
  int64_t units() const { return options().num_output(); }
  int first_own_weight() const { return recurrent_weight() + 1; }

  // rows weight^T, for the weight at `index`.
  Tensor Project(const Tensor& rows, int index) const;
  // The gradient of Project: adds that of the weight, and returns that of the rows if asked to.
  Tensor ProjectGradient(const Tensor& rows, int index, const Tensor& dy, bool for_rows);
  void AddBiasGradient(int index, const Tensor& dy);

 private:
  enum { kInputWeight, kBias, kStaticWeight };

  int recurrent_weight() const { return has_static_ ? 3 : 2; }
  // x and the static input, with one row for each step of each stream, or for each stream.
  Tensor InputRows(const Blobs<Dtype>& bottom) const;
  Tensor StaticRows(const Blobs<Dtype>& bottom) const;
  vector<Tensor> FirstState(const Blobs<Dtype>& bottom) const;
  void PassOnState(const Trace& trace, const Blobs<Dtype>& top);
  void LogMagnitude(const char* what, const Tensor& values) const;

  bool has_static_ = false;
  int64_t steps_ = 0;
  int64_t streams_ = 0;
  vector<Tensor> state_;  // On the heap, so that it pins no block of the arena. Empty for zeros.
};

}  // namespace doppio
}  // namespace caffe
