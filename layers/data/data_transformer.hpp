#pragma once

#include <memory>

#include "framework/blob.hpp"
#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace cv {
class Mat;
}  // namespace cv

namespace caffe {

class Transformation;

// Applies a `transform_param` to records, images and blobs. Results go to the first items of
// `transformed_blob`, whose items have the shape that InferBlobShape gives.
template <typename Dtype>
class DataTransformer {
 public:
  // A relative mean_file may lie beside the file `definition`.
  DataTransformer(const TransformationParameter& param, Phase phase, const string& definition = "");
  virtual ~DataTransformer() = default;

  // Restarts the stream that crops and mirrors: from the calling thread's, or as given.
  void InitRand() { InitRand(Caffe::random().Fork()); }
  void InitRand(Random stream) { random_ = stream; }

  void Transform(const Datum& datum, Blob<Dtype>* transformed_blob);
  void Transform(const vector<Datum>& datum_vector, Blob<Dtype>* transformed_blob);
  void Transform(const Image& image, Blob<Dtype>* transformed_blob);
  void Transform(const vector<Image>& images, Blob<Dtype>* transformed_blob);
  // Crops and mirrors every item alike. An empty `transformed_blob` is given the shape.
  void Transform(Blob<Dtype>* input_blob, Blob<Dtype>* transformed_blob);

  // (items, C, H, W). For a vector, by its first.
  vector<int> InferBlobShape(const Datum& datum) const;
  vector<int> InferBlobShape(const vector<Datum>& datum_vector) const;
  vector<int> InferBlobShape(const Image& image) const;
  vector<int> InferBlobShape(const vector<Image>& images) const;

  // The same for OpenCV's images. Defined in compat/opencv.hpp.
  void Transform(const cv::Mat& cv_img, Blob<Dtype>* transformed_blob);
  void Transform(const vector<cv::Mat>& mat_vector, Blob<Dtype>* transformed_blob);
  vector<int> InferBlobShape(const cv::Mat& cv_img) const;
  vector<int> InferBlobShape(const vector<cv::Mat>& mat_vector) const;

  const std::shared_ptr<const Transformation>& transformation() const { return transformation_; }

 private:
  Tensor ImageTensor(const Datum& datum) const;
  Tensor ImageTensor(const Image& image) const;
  // These take records or images.
  template <typename Item>
  void TransformItems(const Item* items, int64_t count, Blob<Dtype>* blob);
  template <typename Item>
  vector<int> ShapeOfItems(const Item* items, int64_t count) const;

  std::shared_ptr<const Transformation> transformation_;
  Random random_{0};
};

}  // namespace caffe
