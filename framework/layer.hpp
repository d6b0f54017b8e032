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

// A weight that a layer needs, and where its first values come from.
struct WeightSpec {
  Shape shape;
  FillerParameter filler;
};

// A function from bottom blobs to top blobs, with its gradient and its weights. A layer works in
// a net or on its own: SetUp once, then Forward and Backward. Dtype is float or double.
//
// A subclass implements Reshape, Forward_cpu and Backward_cpu, as in Caffe; or it derives from
// GraphLayer, and gets them from its formula. On a GPU, Forward_gpu and Backward_gpu are called in
// their place, and by default call them. During Backward_cpu the tops hold what this layer left in
// them, even if a later layer has run in place since.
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
  // Once: reads and checks the options, and declares the weights.
  virtual void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {}
  // Before each forward pass: checks the bottoms' shapes, and sets the tops'.
  virtual void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) = 0;

  // Computes the tops. Returns their weighted sum, and leaves each loss weight in its top's diff.
  Dtype Forward(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top);
  // From the tops' diffs: sets the diffs of the bottoms named by `propagate_down`, and adds to
  // those of the weights.
  void Backward(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                const Blobs<Dtype>& bottom);

  vector<shared_ptr<Blob<Dtype>>>& blobs() { return blobs_; }
  const LayerParameter& layer_param() const { return layer_param_; }
  // Changes that field of the definition; no scale clears it. For a layer of a net, call the net's.
  void set_input_quantization(const Quantization& rounding);
  // The definition with the current weights.
  virtual void ToProto(LayerParameter* param, bool write_diff = false);

  Dtype loss(int top_index) const;
  void set_loss(int top_index, Dtype value);
  // Whether Backward works out the gradient of this weight.
  bool param_propagate_down(int param_id) const;
  void set_param_propagate_down(int param_id, bool value);

  // What the layer is. A count of -1 is no limit.

  virtual const char* type() const { return ""; }
  virtual int ExactNumBottomBlobs() const { return -1; }
  virtual int MinBottomBlobs() const { return -1; }
  virtual int MaxBottomBlobs() const { return -1; }
  virtual int ExactNumTopBlobs() const { return -1; }
  virtual int MinTopBlobs() const { return -1; }
  virtual int MaxTopBlobs() const { return -1; }
  virtual bool EqualNumBottomTopBlobs() const { return false; }
  // Whether a net makes up the tops that the definition leaves out.
  virtual bool AutoTopBlobs() const { return false; }
  // False for a bottom that has no gradient, such as labels.
  virtual bool AllowForceBackward(int bottom_index) const { return true; }
  // Of one forward pass, a multiply-add being two. By default, one for each element of the tops.
  virtual double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const;

  // Forgets what one forward pass carries into the next, such as a recurrent state.
  virtual void ClearState() {}
  // What a resumed run needs of this layer besides its weights, such as a position in the data.
  // RestoreState is given what SaveState wrote, unless that was nothing.
  virtual void SaveState(StatePart* state) const {}
  virtual void RestoreState(const StatePart& state) {}

  // The stream that the layer draws from: its net's, or else the calling thread's.
  Random& random() const;
  // What to call kernels with.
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

  // Makes `blobs_`, each to be filled when first read; or checks the blobs that are there.
  void DeclareWeights(const vector<WeightSpec>& weights);
  // A net decides which of its blobs share memory. A layer on its own may tie them itself.
  bool is_in_net() const { return runtime_ != nullptr; }

  LayerParameter layer_param_;
  Phase phase_;
  vector<shared_ptr<Blob<Dtype>>> blobs_;
  vector<bool> param_propagate_down_;
  vector<Dtype> loss_;

 private:
  template <typename>
  friend class Runner;

  // Reshapes and computes the tops. If it `may_go_backward`, it keeps those that are overwritten
  // later.
  void ComputeTops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top, bool for_backward,
                   bool may_go_backward);
  // Their weighted sum: a scalar that may be on a GPU, or undefined if none has a loss weight.
  Tensor WeightedLoss(const Blobs<Dtype>& top);
  // Runs `compute` with the tops showing what this layer left in them.
  void WithForwardValues(const Blobs<Dtype>& top, const std::function<void()>& compute);

  std::shared_ptr<Runtime> runtime_;  // Null outside a net.
  bool for_backward_ = true;
  bool lost_tops_ = false;  // Some that Backward would read are overwritten, and were not kept.
  vector<bool> overwritten_later_;  // For each top.
  vector<Tensor> overwritten_;      // For each top: what it shows in Backward_cpu, or undefined.
};

}  // namespace caffe
