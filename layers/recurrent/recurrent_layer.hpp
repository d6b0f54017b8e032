#pragma once

#include "framework/layer.hpp"

namespace caffe {

template <typename Dtype>
class Net;

// A layer over T steps of N streams, whose state is carried from one forward pass into the next.
//
// A subclass written for Caffe unrolls its steps into a net, in FillUnrolledNet. That net is given
// the blobs "x", (T, N, ...), "cont", (T, N), and with a third bottom "x_static", (N, ...). T is
// fixed at set-up. The built-in layers loop instead: see CellLayer.
template <typename Dtype>
class RecurrentLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Recurrent"; }
  int MinBottomBlobs() const override { return 2 + exposed_count(); }
  int MaxBottomBlobs() const override { return MinBottomBlobs() + 1; }
  int ExactNumTopBlobs() const override;
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  // Sets the state to zeros.
  virtual void Reset();
  void ClearState() override { Reset(); }
  // Only rank 0's state is saved. The other ranks read different sequences, so they resume from
  // zeros.
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

 protected:
  // Adds the layers of all T_ steps, with Input layers for the state before the first.
  virtual void FillUnrolledNet(NetParameter* net_param) const = 0;
  // The blobs of the state before the first step, their shapes, and those after the last step.
  virtual void RecurrentInputBlobNames(vector<string>* names) const {}
  virtual void RecurrentInputShapes(vector<BlobShape>* shapes) const {}
  virtual void RecurrentOutputBlobNames(vector<string>* names) const {}
  // The blobs that are this layer's tops.
  virtual void OutputBlobNames(vector<string>* names) const {}

  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

  const RecurrentParameter& options() const { return this->layer_param_.recurrent_param(); }
  // The number of blobs in the state, and how many of them expose_hidden makes bottoms and tops.
  virtual int state_count() const;
  int exposed_count() const { return options().expose_hidden() ? state_count() : 0; }

  // NOLINTBEGIN(readability-identifier-naming): Caffe's names.
  int T_ = 0;
  int N_ = 0;
  // NOLINTEND(readability-identifier-naming)
  bool static_input_ = false;
  bool expose_hidden_ = false;
  shared_ptr<Net<Dtype>> unrolled_net_;
  Blobs<Dtype> recur_input_blobs_;
  Blobs<Dtype> recur_output_blobs_;
  Blobs<Dtype> output_blobs_;

 private:
  using NameLister = void (RecurrentLayer::*)(vector<string>*) const;

  vector<string> Names(NameLister list) const;
  Blobs<Dtype> BlobsNamed(const vector<string>& names) const;
  NetParameter UnrolledDefinition(const Blobs<Dtype>& bottom) const;
  void AdoptWeights();

  // The net's blob for each bottom and each top.
  Blobs<Dtype> inner_bottoms_;
  Blobs<Dtype> inner_tops_;
};

}  // namespace caffe
