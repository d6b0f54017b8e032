#pragma once

#include <cstdint>
#include <memory>
#include <set>

#include "framework/graph/plan.hpp"
#include "framework/layer.hpp"
#include "kernels/epilogue.hpp"

namespace caffe {

// A net's layers and blobs, and how they are joined.
template <typename Dtype>
struct NetParts {
  Wiring wiring;
  vector<shared_ptr<Layer<Dtype>>> layers;
  vector<shared_ptr<Blob<Dtype>>> blobs;
  vector<Blobs<Dtype>> bottoms;
  vector<Blobs<Dtype>> tops;
  vector<LayerFacts> facts;

  const LayerParameter& definition(int layer) const { return layers[layer]->layer_param(); }
};

// Runs a plan. A range that cuts through a step runs that step's layers one by one.
template <typename Dtype>
class Executor {
 public:
  // `parts` outlives the executor.
  Executor(const NetParts<Dtype>* parts, Plan plan);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // Has `layer` use a net's back end, memory and random stream.
  static void Adopt(Layer<Dtype>* layer, std::shared_ptr<Runtime> runtime);

  const Plan& plan() const { return plan_; }

  // Both ranges include their ends. Returns the range's share of the loss: a scalar that may be on
  // a GPU, or undefined if it has none.
  Tensor Forward(int first, int last);
  void Backward(int last, int first);

 private:
  const Step& StepOf(int layer) const { return plan_.steps[step_of_[layer]]; }

  // Whether someone holds a pointer into a blob that the step would skip.
  bool IsWatched(const Step& step) const;
  Tensor ForwardLayer(int layer);
  void ShareWithTops(int layer);
  void ForwardFused(const Step& step);
  void BackwardFused(const Step& step);
  kernels::Epilogue EpilogueOf(const Step& step);
  // The part of its join's result that a step writes.
  Tensor PlaceInJoin(const Step& step);
  // Runs a fused step's layers again one by one, so that each can go backward alone.
  void Unfuse(const Step& step);

  void BeforeForward(int layer);
  void AfterForward(int layer);
  void BeforeBackward(int layer);
  void AfterBackward(int layer);

  const NetParts<Dtype>& parts_;
  Plan plan_;
  vector<int> step_of_;

  struct ComposedAffine {
    uint64_t version = 0;  // Of the weights that it was made from.
    kernels::ChannelAffine affine;
  };
  map<int, ComposedAffine> affines_;  // By the first layer of their step.
  struct Join {
    Tensor whole;
    int last_writer = 0;
  };
  map<int, Join> joined_;  // By their layer, while its bottoms are being written.
  vector<bool> shares_;    // For each layer: its tops use its bottom's memory itself.
  std::set<int> sharing_blobs_;
};

}  // namespace caffe
