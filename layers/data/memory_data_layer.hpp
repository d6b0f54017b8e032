#pragma once

#include "layers/data/base_data_layer.hpp"

namespace caffe {

// Outputs the caller's samples (N, C, H, W) and labels (N) one batch at a time, and starts again
// after the last. N must be a multiple of the batch size.
template <typename Dtype>
class MemoryDataLayer : public BaseDataLayer<Dtype> {
 public:
  using BaseDataLayer<Dtype>::BaseDataLayer;

  const char* type() const override { return "MemoryData"; }
  int ExactNumTopBlobs() const override { return 2; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  // The state is the current position. It is restored only if the number of samples is unchanged.
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

  // Uses these `n` samples directly, with no copy and no transformation, so each Forward sees their
  // current values. The caller keeps them alive for as long as the net's blobs are in use. They are
  // never written to.
  void Reset(Dtype* data, Dtype* labels, int n);
  // The same from plain tensors, which keep their memory alive.
  void Reset(const Tensor& data, const Tensor& labels);
  // These store transformed copies. They throw if some of the samples from the previous call have
  // not been output yet.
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
  void RequireAllConsumed() const;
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
