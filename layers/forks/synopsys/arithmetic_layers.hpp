#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Combines two bottoms, which broadcast as in NumPy.
template <typename Dtype>
class BroadcastingLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
};

// The sum of two bottoms, broadcast as in NumPy. From Synopsys's fork.
template <typename Dtype>
class AddLayer : public BroadcastingLayer<Dtype> {
 public:
  using BroadcastingLayer<Dtype>::BroadcastingLayer;

  const char* type() const override { return "Add"; }
  void Lower(Lowering& g) override;
};

// The first bottom minus the second, broadcast as in NumPy. From Synopsys's fork.
template <typename Dtype>
class SubLayer : public BroadcastingLayer<Dtype> {
 public:
  using BroadcastingLayer<Dtype>::BroadcastingLayer;

  const char* type() const override { return "Sub"; }
  void Lower(Lowering& g) override;
};

// The product of two bottoms, broadcast as in NumPy. From Synopsys's fork.
template <typename Dtype>
class MulLayer : public BroadcastingLayer<Dtype> {
 public:
  using BroadcastingLayer<Dtype>::BroadcastingLayer;

  const char* type() const override { return "Mul"; }
  void Lower(Lowering& g) override;
};

// The first bottom divided by the second, broadcast as in NumPy. From Synopsys's fork.
template <typename Dtype>
class DivLayer : public BroadcastingLayer<Dtype> {
 public:
  using BroadcastingLayer<Dtype>::BroadcastingLayer;

  const char* type() const override { return "Div"; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
