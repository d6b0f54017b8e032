#pragma once

#include "framework/fusion.hpp"

namespace caffe {

// Joins its bottoms along one axis. If their element types differ, the top has the net's.
template <typename Dtype>
class ConcatLayer : public Layer<Dtype>, public ActsAsJoin {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Concat"; }
  int MinBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  bool JoinsChannels() const override { return axis_ == 1; }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  int axis_ = 0;
};

}  // namespace caffe
