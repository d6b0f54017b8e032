#pragma once

#include "framework/layer.hpp"

namespace caffe {

inline namespace doppio {

// A view of part of its first bottom. Reshape sets the top's shape, and where the part starts.
template <typename Dtype>
class BaseCropLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  // One for each axis.
  const Shape& offsets() const { return offsets_; }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

  Shape offsets_;

 private:
  Tensor Window(Tensor whole, const Shape& sizes) const;
};

}  // namespace doppio

// A view of its first bottom, cut from `axis` on to the sizes of its second.
template <typename Dtype>
class CropLayer : public BaseCropLayer<Dtype> {
 public:
  using BaseCropLayer<Dtype>::BaseCropLayer;

  const char* type() const override { return "Crop"; }
  int ExactNumBottomBlobs() const override { return 2; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

inline namespace doppio {

// A view of the middle of its bottom, as in waifu2x.
template <typename Dtype>
class CropCenterLayer : public BaseCropLayer<Dtype> {
 public:
  using BaseCropLayer<Dtype>::BaseCropLayer;

  const char* type() const override { return "CropCenter"; }
  int ExactNumBottomBlobs() const override { return 1; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace doppio

}  // namespace caffe
