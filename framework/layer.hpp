#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "framework/blob.hpp"
#include "framework/caffe.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

template <typename Dtype>
using Blobs = vector<Blob<Dtype>*>;

// The data of each of `blobs`.
template <typename Dtype>
vector<Tensor> DataTensors(const Blobs<Dtype>& blobs) {
  vector<Tensor> tensors;
  for (const Blob<Dtype>* blob : blobs) {
    tensors.push_back(blob->data_tensor());
  }
  return tensors;
}

// The shape of a weight that a layer needs, and the filler that initialises it.
struct WeightSpec {
  Shape shape;
  FillerParameter filler;
};

// A function from bottom blobs to top blobs, with its gradient and its weights. A layer works in
// a net or on its own: SetUp once, then Forward and Backward. Dtype is float or double.
//
// A subclass implements Reshape, Forward_cpu and Backward_cpu, as in Caffe; or it derives from
// GraphLayer and implements only Lower. On a GPU, Forward_gpu and Backward_gpu are called instead,
// and by default they call the CPU versions. During Backward_cpu the tops hold this layer's
// outputs, even if a later layer has since run in place on them.
template <typename Dtype>
class Layer {
 public:
  // Takes its weights from `param`, if that has any.
  explicit Layer(const LayerParameter& param);
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  // Checks the numbers of blobs, calls LayerSetUp and Reshape, and reads the loss weights.
  void SetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top);
  // Called once: reads and checks the options, and declares the weights.
  virtual void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {}
  // Called before each forward pass: checks the shapes of the bottoms, and sets those of the tops.
  virtual void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) = 0;

  // Computes the tops. Returns the loss, which is the sum of the tops times their loss weights, and
  // stores each loss weight in its top's diff.
  Dtype Forward(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top);
  // Backpropagates the tops' diffs: overwrites the diffs of the bottoms selected by
  // `propagate_down`, and adds to the diffs of the weights.
  void Backward(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                const Blobs<Dtype>& bottom);

  vector<shared_ptr<Blob<Dtype>>>& blobs() { return blobs_; }
  const LayerParameter& layer_param() const { return layer_param_; }
  // Sets input_quantization in the definition, or clears it if `rounding` has no scales. For a
  // layer in a net, call Net::set_input_quantization instead.
  void set_input_quantization(const Quantization& rounding);
  // The definition with the current weights.
  virtual void ToProto(LayerParameter* param, bool write_diff = false);

  Dtype loss(int top_index) const;
  void set_loss(int top_index, Dtype value);
  // Whether Backward computes the gradient of this weight.
  bool param_propagate_down(int param_id) const;
  void set_param_propagate_down(int param_id, bool value);

  // The layer's type, and how many bottoms and tops it takes. A count of -1 means no limit.

  virtual const char* type() const { return ""; }
  virtual int ExactNumBottomBlobs() const { return -1; }
  virtual int MinBottomBlobs() const { return -1; }
  virtual int MaxBottomBlobs() const { return -1; }
  virtual int ExactNumTopBlobs() const { return -1; }
  virtual int MinTopBlobs() const { return -1; }
  virtual int MaxTopBlobs() const { return -1; }
  virtual bool EqualNumBottomTopBlobs() const { return false; }
  // Whether a net creates unnamed tops for those that the definition leaves out.
  virtual bool AutoTopBlobs() const { return false; }
  // False for a bottom that has no gradient, such as labels.
  virtual bool AllowForceBackward(int bottom_index) const { return true; }
  // The floating-point operations of one forward pass, counting a multiply-add as two. The default
  // is one for each element of the tops.
  virtual double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const;

  // Resets any state that is carried between forward passes, such as a recurrent state.
  virtual void ClearState() {}
  // Save and restore what resuming from a snapshot needs besides the weights, such as a position in
  // the data. RestoreState receives what SaveState wrote, and is not called if that was nothing.
  virtual void SaveState(StatePart* state) const {}
  virtual void RestoreState(const StatePart& state) {}

  // The layer's random stream: that of its net, or else that of the calling thread.
  Random& random() const;
  // The context to pass to kernels.
  const Context& context() const;
  // False when its net expects no backward pass to follow this forward pass.
  bool for_backward() const { return for_backward_; }
  // Whether a later layer of its net runs in place on this top.
  bool overwritten_later(int top_index) const;

 protected:
  virtual void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) = 0;
  virtual void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                            const Blobs<Dtype>& bottom) = 0;
  virtual void Forward_gpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
    Forward_cpu(bottom, top);
  }
  virtual void Backward_gpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                            const Blobs<Dtype>& bottom) {
    Backward_cpu(top, propagate_down, bottom);
  }

  virtual void CheckBlobCounts(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top);

  // Creates `blobs_`, each of which is initialised when first read. If the layer already has blobs,
  // checks them against `weights` instead.
  void DeclareWeights(const vector<WeightSpec>& weights);
  // In a net, the net decides which blobs share memory. Outside one, the layer may share them
  // itself.
  bool is_in_net() const { return runtime_ != nullptr; }

  LayerParameter layer_param_;
  Phase phase_;
  vector<shared_ptr<Blob<Dtype>>> blobs_;
  vector<bool> param_propagate_down_;
  vector<Dtype> loss_;

 private:
  template <typename>
  friend class Runner;

  // Reshapes and computes the tops. With `may_go_backward`, saves the tops that a later in-place
  // layer overwrites.
  void ComputeTops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top, bool for_backward,
                   bool may_go_backward);
  // The sum of the tops times their loss weights: a scalar that may be on a GPU, or undefined if no
  // top has a loss weight.
  Tensor WeightedLoss(const Blobs<Dtype>& top);
  // Runs `compute` with the tops temporarily restored to this layer's outputs.
  void WithForwardValues(const Blobs<Dtype>& top, const std::function<void()>& compute);

  std::shared_ptr<Runtime> runtime_;  // Null outside a net.
  bool for_backward_ = true;
  bool lost_tops_ = false;          // Tops that Backward would read were overwritten and not saved.
  vector<bool> overwritten_later_;  // For each top.
  vector<Tensor> overwritten_;      // For each top: its value during Backward_cpu, or undefined.
};

}  // namespace caffe
