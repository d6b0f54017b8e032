#pragma once

#include <cstdint>
#include <functional>

#include "framework/graph_layer.hpp"

namespace caffe {
namespace graph {
class Value;
}  // namespace graph

inline namespace doppio {

// Lowers the score of the true class, which its second bottom names, by a margin that may change
// with each forward pass. A resumed run goes on counting the passes. A second top shows the number
// that is annealed.
template <typename Dtype>
class MarginLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 2; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }

  void ClearState() override { passes_ = first_pass(); }
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

 protected:
  // The passes that the definition says are made already.
  virtual int64_t first_pass() const = 0;
  // One number: `schedule` of the passes before this one. It sets the second top, if there is one.
  graph::Value Annealed(Lowering& g, std::function<double(int64_t passes)> schedule);

 private:
  int64_t passes_ = 0;
};

}  // namespace doppio
}  // namespace caffe
