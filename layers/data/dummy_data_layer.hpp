#pragma once

#include "layers/data/source_layer.hpp"

namespace caffe {

// Generates its tops with fillers. A constant top is filled once, so the caller may write to it.
template <typename Dtype>
class DummyDataLayer : public SourceLayer<Dtype> {
 public:
  using SourceLayer<Dtype>::SourceLayer;

  const char* type() const override { return "DummyData"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 private:
  vector<FillerParameter> fillers_;
};

}  // namespace caffe
