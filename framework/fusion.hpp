// Parts that a layer can play in a fused step. It declares one by inheriting it. The plan believes
// only the classes that were registered as built in, so a user's subclass is never fused away.
#pragma once

#include "framework/layer.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/epilogue.hpp"

namespace caffe {

// One function applied to each element.
class ActsElementwise {
 public:
  virtual ~ActsElementwise() = default;
  virtual kernels::Elementwise function() const = 0;
};

// A scale and a shift for each channel.
class ActsAsAffine {
 public:
  virtual ~ActsAsAffine() = default;
  // Whether, with its options and its bottoms, the layer is one.
  virtual bool IsChannelAffine() const = 0;
  // Depends on nothing but the weights.
  virtual kernels::ChannelAffine channel_affine() const = 0;
  // Adds to the weights' diffs, given the gradients of the scale and the shift.
  virtual void AddAffineGradient(const kernels::ChannelAffine& gradient) = 0;
};

// The sum of its bottoms.
class ActsAsSum {
 public:
  virtual ~ActsAsSum() = default;
  // Whether, with its options, it only adds.
  virtual bool IsPlainSum() const = 0;
};

// Its bottoms side by side. It copies nothing if they were written that way.
class ActsAsJoin {
 public:
  virtual ~ActsAsJoin() = default;
  virtual bool JoinsChannels() const = 0;
};

// Can apply the layers that follow it while it writes its one top.
template <typename Dtype>
class TakesEpilogue {
 public:
  virtual ~TakesEpilogue() = default;
  // Whether, with its options, the top has its channels on axis 1.
  virtual bool AcceptsEpilogue() const = 0;
  virtual void ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                            const kernels::Epilogue& epilogue) = 0;
};

// Can also run the backward pass of that epilogue with its own.
template <typename Dtype>
class TrainsEpilogue : public TakesEpilogue<Dtype> {
 public:
  // `top` is that of the step's last layer, as it was for ForwardFused.
  virtual kernels::EpilogueGradients BackwardFused(const Blobs<Dtype>& top,
                                                   const vector<bool>& propagate_down,
                                                   const Blobs<Dtype>& bottom,
                                                   const kernels::Epilogue& epilogue) = 0;
};

}  // namespace caffe
