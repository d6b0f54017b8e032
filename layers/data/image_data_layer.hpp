#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {

// Reads pictures (N, C, H, W) from a list of image files, or from a folder with a sub-folder for
// each class. The labels are (N), or (N, K) if the list gives each image several.
template <typename Dtype>
class ImageDataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;

  const char* type() const override { return "ImageData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  vector<string> class_names() const override { return class_names_; }

 private:
  vector<string> class_names_;
};

}  // namespace caffe
