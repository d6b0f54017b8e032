#include "layers/data/data_transformer.hpp"

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/image_tensor.hpp"
#include "data/transformation.hpp"
#include "framework/registry.hpp"

namespace caffe {
namespace {

// The blob's data as (N, C, H, W), to write `count` items to.
template <typename Dtype>
Tensor RoomFor(int64_t count, Blob<Dtype>* blob) {
  DOPPIO_REQUIRE(count > 0, "there is nothing to transform.");
  DOPPIO_REQUIRE(count <= blob->num(), "a blob of {} has no room for {}.", blob->dims(),
                 Counted(count, "item"));
  return blob->mutable_data_tensor().Reshape(
      {blob->num(), blob->channels(), blob->height(), blob->width()});
}

Tensor ItemOf(const Tensor& batch, int64_t index) {
  return batch.Slice(0, index, 1).Reshape(batch.shape().Sub(1));
}

}  // namespace

template <typename Dtype>
DataTransformer<Dtype>::DataTransformer(const TransformationParameter& param, Phase phase,
                                        const string& definition)
    : transformation_(
          std::make_shared<Transformation>(param, phase, ElementTypeOf<Dtype>(), definition)) {}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const Datum& datum, Blob<Dtype>* transformed_blob) {
  TransformItems(&datum, 1, transformed_blob);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const vector<Datum>& datum_vector,
                                       Blob<Dtype>* transformed_blob) {
  TransformItems(datum_vector.data(), datum_vector.size(), transformed_blob);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const Image& image, Blob<Dtype>* transformed_blob) {
  TransformItems(&image, 1, transformed_blob);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const vector<Image>& images, Blob<Dtype>* transformed_blob) {
  TransformItems(images.data(), images.size(), transformed_blob);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(Blob<Dtype>* input_blob, Blob<Dtype>* transformed_blob) {
  const Shape item = {input_blob->channels(), input_blob->height(), input_blob->width()};
  const int64_t count = input_blob->num();
  if (transformed_blob->count() == 0) {
    transformed_blob->Resize(Shape{count}.Append(transformation_->ResultShape(item)));
  }
  const Tensor inputs = input_blob->data_tensor().Clone().Reshape(Shape{count}.Append(item));
  const Tensor results = RoomFor(count, transformed_blob);
  const Random shared = random_.Fork();
  for (int64_t i = 0; i < count; ++i) {
    transformation_->Apply(ItemOf(inputs, i), shared, ItemOf(results, i));
  }
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const Datum& datum) const {
  return ShapeOfItems(&datum, 1);
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const vector<Datum>& datum_vector) const {
  return ShapeOfItems(datum_vector.data(), datum_vector.size());
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const Image& image) const {
  return ShapeOfItems(&image, 1);
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const vector<Image>& images) const {
  return ShapeOfItems(images.data(), images.size());
}

template <typename Dtype>
Tensor DataTransformer<Dtype>::ImageTensor(const Datum& datum) const {
  return ImageTensorOf(datum, transformation_->color_mode());
}

template <typename Dtype>
Tensor DataTransformer<Dtype>::ImageTensor(const Image& image) const {
  return ImageTensorOver(image);
}

template <typename Dtype>
template <typename Item>
void DataTransformer<Dtype>::TransformItems(const Item* items, int64_t count, Blob<Dtype>* blob) {
  const Tensor results = RoomFor(count, blob);
  for (int64_t i = 0; i < count; ++i) {
    At(fmt::format("item {}", i),
       [&] { transformation_->Apply(ImageTensor(items[i]), random_.Fork(), ItemOf(results, i)); });
  }
}

template <typename Dtype>
template <typename Item>
vector<int> DataTransformer<Dtype>::ShapeOfItems(const Item* items, int64_t count) const {
  DOPPIO_REQUIRE(count > 0, "there is no item to take a shape from.");
  return Shape{count}.Append(transformation_->ResultShape(ImageTensor(items[0]).shape())).ToInts();
}

DOPPIO_INSTANTIATE(DataTransformer);

}  // namespace caffe
