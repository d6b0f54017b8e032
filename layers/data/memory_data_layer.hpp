#pragma once

#include "layers/data/base_data_layer.hpp"

namespace caffe {

// Serves the caller's items, (N, C, H, W) and labels (N), a batch at a time, round and round. Their
// number is a multiple of the batch size.
template <typename Dtype>
class MemoryDataLayer : public BaseDataLayer<Dtype> {
 public:
  using BaseDataLayer<Dtype>::BaseDataLayer;

  const char* type() const override { return "MemoryData"; }
  int ExactNumTopBlobs() const override { return 2; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  // The state is the position among the items. It is restored if there are as many as there were.
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

  // Serves `n` items as they are at each Forward, with no copy and no transformation. The caller
  // keeps them alive for as long as the net's blobs are in use. They are never written to.
  void Reset(Dtype* data, Dtype* labels, int n);
  // The same from plain tensors, which keep their memory alive.
  void Reset(const Tensor& data, const Tensor& labels);
  // These serve transformed copies. They throw while some of the last that were added are unserved.
  virtual void AddDatumVector(const vector<Datum>& datum_vector);
  void AddImageVector(const vector<Image>& images, const vector<int>& labels);
  // Defined in compat/opencv.hpp.
  void AddMatVector(const vector<cv::Mat>& mat_vector, const vector<int>& labels);
  void set_batch_size(int new_size);

  int batch_size() const { return batch_size_; }
  int channels() const { return channels_; }
  int height() const { return height_; }
  int width() const { return width_; }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 private:
  Shape DataShape(int64_t items) const { return {items, channels_, height_, width_}; }
  void RequireWholeBatches(int64_t items) const;
  void RequireAllServed() const;
  template <typename Item>
  void Add(const vector<Item>& items, const vector<int>& labels);

  int batch_size_ = 0;
  int channels_ = 0;
  int height_ = 0;
  int width_ = 0;
  Tensor data_;
  Tensor labels_;
  int64_t position_ = 0;
  bool has_new_data_ = false;
};

}  // namespace caffe
