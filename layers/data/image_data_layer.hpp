#pragma once

#include <functional>

#include "layers/data/record_layer.hpp"

namespace caffe {

class ImageListSource;

// Reads images (N, C, H, W) from a list of image files, or from a folder with a sub-folder for each
// class. The labels are (N), or (N, K) if the list gives each image K labels.
template <typename Dtype>
class ImageDataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~ImageDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "ImageData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  vector<string> class_names() const override { return class_names_; }
  void RequireLabels() const override;
  // Whether it reads all the images of one class, and then all those of the next.
  bool IsSortedByClass() const;
  // Finds the first label for which `is_wrong` is true, and stores it in `label`. Returns where it
  // is listed, or "" if there is none.
  string FindLabel(const std::function<bool(double)>& is_wrong, double* label) const;

 private:
  const ImageListSource* list_ = nullptr;  // The loader owns it.
  vector<string> class_names_;
};

}  // namespace caffe
