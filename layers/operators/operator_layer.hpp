#pragma once

#include <map>
#include <memory>

#include "base/random.hpp"
#include "framework/graph_layer.hpp"
#include "layers/operators/input_sources.hpp"

namespace caffe {
inline namespace doppio {

// Any of [ONNX's operators](#onnxs-operators), with ONNX's attributes and meaning. Its inputs are
// bottoms, weights or constants, and its tops are the operator's outputs, in order. Trailing
// outputs may be omitted.
template <typename Dtype>
class OperatorLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Operator"; }
  int MinBottomBlobs() const override { return 0; }  // Its inputs may all be constants or weights.
  int MinTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const OperatorParameter& options() const { return this->layer_param_.operator_param(); }
  void DeclareOwnWeights();

  vector<operators::Source> sources_;
  vector<Tensor> constants_;
  std::map<const OperatorParameter*, Random> streams_;
};

}  // namespace doppio
}  // namespace caffe
