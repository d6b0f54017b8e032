#pragma once

#include <cstdint>
#include <functional>

#include "framework/graph_layer.hpp"

namespace caffe {
namespace graph {
class Value;
}  // namespace graph

inline namespace doppio {

// Reduces the score of the true class, which the second bottom gives, by a margin that may change
// with each forward pass. A resumed run continues the count of passes. An optional second top holds
// the annealed value.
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
  // The initial count of passes, from the layer's options.
  virtual int64_t first_pass() const = 0;
  // Returns one number: `schedule` applied to the count of earlier passes. Also sets the second
  // top, if there is one.
  graph::Value Annealed(Lowering& g, std::function<double(int64_t passes)> schedule);

 private:
  int64_t passes_ = 0;
};

}  // namespace doppio
}  // namespace caffe
