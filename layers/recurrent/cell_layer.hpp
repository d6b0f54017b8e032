#pragma once

#include "framework/graph_layer.hpp"
#include "layers/recurrent/recurrent_layer.hpp"

namespace caffe {

namespace graph {
struct Recurrence;
struct Sequence;
}  // namespace graph

inline namespace doppio {

// Runs a cell of H = num_output units over T steps of N independent streams.
//
// Bottoms: x, (T, N, ...); cont, (T, N), which is 0 at the first step of a sequence and 1
// elsewhere; and optionally a static input, (N, ...), that is fed to every step. Top: (T, N, H).
// Weights: the input weights, the bias, the static input's weights, the recurrent weights, then any
// that the cell adds.
//
// The state is carried from one forward pass into the next. If the batch shrinks, the first streams
// keep their state; if it grows, the state is reset to zeros. With expose_hidden the state comes
// from extra bottoms and goes to extra tops instead, each (1, N, H). As in Caffe, no gradient flows
// through the state in either case.
template <typename Dtype>
class CellLayer : public GraphLayer<Dtype, RecurrentLayer> {
 public:
  using GraphLayer<Dtype, RecurrentLayer>::GraphLayer;

  int ExactNumTopBlobs() const override { return 1 + exposed_count(); }
  bool AllowForceBackward(int bottom_index) const override {
    return bottom_index == 0 || (bottom_index == 2 && has_static_);
  }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
  void Reset() override { state_.clear(); }
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

 protected:
  virtual int gate_count() const = 0;
  int state_count() const override = 0;
  virtual vector<WeightSpec> OwnWeights() const { return {}; }
  // Runs the cell. The outputs of the sequence become the first top.
  virtual graph::Sequence LowerCell(Lowering& g, const graph::Recurrence& recurrence) const = 0;

  // There is no unrolled net for a subclass to change.
  void FillUnrolledNet(NetParameter* net_param) const final {}

  using RecurrentLayer<Dtype>::exposed_count;
  using RecurrentLayer<Dtype>::options;
  int64_t units() const { return options().num_output(); }
  int first_own_weight() const { return recurrent_weight() + 1; }

 private:
  enum { kInputWeight, kBias, kStaticWeight };

  int recurrent_weight() const { return has_static_ ? 3 : 2; }
  void CheckBottoms(const Lowering& g) const;
  graph::Recurrence LowerRecurrence(Lowering& g) const;
  // One part of the initial state for a pass over this many streams.
  Tensor CarriedState(int part, int64_t streams) const;
  void Carry(int part, const Tensor& value);
  // For debug_info.
  void LogMagnitudes(Lowering& g, const graph::Recurrence& recurrence,
                     const graph::Sequence& sequence) const;

  bool has_static_ = false;
  vector<Tensor> state_;  // On the heap, so it keeps no arena block alive. Empty means zeros.
};

}  // namespace doppio
}  // namespace caffe
