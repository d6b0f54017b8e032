#include "layers/data/hdf5_output_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "io/hdf5.hpp"

namespace caffe {
namespace {

Shape WithFourAxes(Shape shape) {
  return shape.Append(Shape::Filled(std::max(0, 4 - shape.rank()), 1));
}

}  // namespace

template <typename Dtype>
HDF5OutputLayer<Dtype>::HDF5OutputLayer(const LayerParameter& param)
    : Layer<Dtype>(param), after_fork_([this] { ResetAfterFork(&writer_); }) {}

template <typename Dtype>
HDF5OutputLayer<Dtype>::~HDF5OutputLayer() = default;

template <typename Dtype>
void HDF5OutputLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  RequireWritable(file_name());
  writer_.reset();
  row_shapes_.clear();
  failed_ = false;
}

template <typename Dtype>
void HDF5OutputLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(WithFourAxes(bottom[0]->dims())[0] == WithFourAxes(bottom[1]->dims())[0],
                 "the data is {} and the labels are {}. Give as many items of each.",
                 bottom[0]->dims(), bottom[1]->dims());
}

template <typename Dtype>
void HDF5OutputLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape data = WithFourAxes(bottom[0]->dims());
  const Shape labels = WithFourAxes(bottom[1]->dims());
  const vector<Shape> rows = {data.Sub(1), labels.Sub(1)};
  DOPPIO_REQUIRE(row_shapes_.empty() || rows == row_shapes_,
                 "{} has items of {} with labels of {}, but these are {} and {}.", file_name(),
                 row_shapes_[0], row_shapes_[1], rows[0], rows[1]);
  DOPPIO_REQUIRE(!failed_, "{}: an earlier batch could not be written.", file_name());
  if (!writer_) {
    DOPPIO_REQUIRE(row_shapes_.empty(), "{} is being written by the parent of this process.",
                   file_name());
    RequireWritable(file_name());  // A net that was built since may read it.
    writer_ = std::make_unique<Hdf5Writer>(file_name(), IfExists::kKeepBackup);
  }
  failed_ = true;
  writer_->Append("data", this->context().Reshaped(bottom[0]->data_tensor(), data));
  writer_->Append("label", this->context().Reshaped(bottom[1]->data_tensor(), labels));
  writer_->Publish();
  failed_ = false;
  row_shapes_ = rows;
}

DOPPIO_LAYER(HDF5Output, kNoGradient | kOnHost, LayerKind::kFileWriter);

}  // namespace caffe
