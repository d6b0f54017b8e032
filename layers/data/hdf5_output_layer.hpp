#pragma once

#include <memory>

#include "base/fork.hpp"
#include "framework/layer.hpp"

namespace caffe {

class Hdf5Writer;

// Appends each batch of its two bottoms to the datasets "data" and "label" of an HDF5 file. The
// datasets have at least four axes, as in Caffe. The file appears at the first Forward, and an
// existing file of that name is renamed to NAME.~N~. Each Forward writes its batch to the file
// before it returns, or throws.
template <typename Dtype>
class HDF5OutputLayer : public Layer<Dtype> {
 public:
  explicit HDF5OutputLayer(const LayerParameter& param);
  ~HDF5OutputLayer() override;

  const char* type() const override { return "HDF5Output"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 0; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  string file_name() const { return this->layer_param_.hdf5_output_param().file_name(); }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {}

 private:
  std::unique_ptr<Hdf5Writer> writer_;  // Opened by the first Forward. Not kept after a fork.
  vector<Shape> row_shapes_;            // Of the first batch.
  bool failed_ = false;
  AfterFork after_fork_;
};

}  // namespace caffe
