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

// Applies a `transform_param` to records, images and blobs. Results go to the first samples of
// `transformed_blob`, each with the shape that InferBlobShape gives.
template <typename Dtype>
class DataTransformer {
 public:
  // A relative mean_file is also looked for in the folder of the file `definition`.
  DataTransformer(const TransformationParameter& param, Phase phase, const string& definition = "");
  virtual ~DataTransformer() = default;

  // Reseeds the random crops and flips: from the calling thread's generator, or with `stream`.
  void InitRand() { InitRand(Caffe::random().Fork()); }
  void InitRand(Random stream) { random_ = stream; }

  void Transform(const Datum& datum, Blob<Dtype>* transformed_blob);
  void Transform(const vector<Datum>& datum_vector, Blob<Dtype>* transformed_blob);
  void Transform(const Image& image, Blob<Dtype>* transformed_blob);
  void Transform(const vector<Image>& images, Blob<Dtype>* transformed_blob);
  // Applies the same crop and flip to every sample. An empty `transformed_blob` is reshaped to fit.
  void Transform(Blob<Dtype>* input_blob, Blob<Dtype>* transformed_blob);

  // The output shape, (samples, C, H, W). For a vector, its first element decides C, H and W.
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
