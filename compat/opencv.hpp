// The parts of Caffe's API that take or give a cv::Mat. Doppio neither includes nor links OpenCV:
// all of this is a template, which is compiled only in a program that calls it.
#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "compat/image_files.hpp"
#include "layers/data/data_transformer.hpp"
#include "layers/data/memory_data_layer.hpp"

namespace caffe {
namespace opencv {

constexpr int kBytes = 0;  // CV_8U.

// Names T in a way that depends on Later, so that T need not be complete until Later is known.
template <typename T, typename Later>
using Deferred = typename std::conditional<true, T, Later>::type;

template <typename Mat>
Image ToImage(const Mat& mat) {
  if (mat.empty() || mat.dims != 2 || mat.depth() != kBytes) {
    throw Error("the cv::Mat must be an image of 8-bit channels, and not empty.");
  }
  Image image(mat.rows, mat.cols, mat.channels());
  for (int y = 0; y < image.height; ++y) {
    std::copy_n(mat.ptr(y), image.row_size(), image.row(y));
  }
  return image;
}

template <typename Mats>
std::vector<Image> ToImages(const Mats& mats) {
  std::vector<Image> images;
  images.reserve(mats.size());
  for (const auto& mat : mats) {
    images.push_back(ToImage(mat));
  }
  return images;
}

template <typename Mat>
Mat ToMat(const Image& image) {
  if (image.pixels.empty()) {
    return Mat();
  }
  Mat bytes(image.height, static_cast<int>(image.row_size()), kBytes);
  std::copy(image.pixels.begin(), image.pixels.end(), bytes.data);
  return bytes.reshape(image.channels);
}

}  // namespace opencv

// These return an empty cv::Mat if the data cannot be read as an image.
template <typename Mat = cv::Mat>
Mat ReadImageToCVMat(const std::string& filename, int height, int width, bool is_color = true) {
  return opencv::ToMat<Mat>(ReadImageOrLog(filename, height, width, is_color));
}

template <typename Mat = cv::Mat>
Mat ReadImageToCVMat(const std::string& filename, bool is_color = true) {
  return ReadImageToCVMat<Mat>(filename, 0, 0, is_color);
}

template <typename Mat = cv::Mat>
Mat DecodeDatumToCVMat(const Datum& datum, bool is_color) {
  const ColorMode mode = is_color ? ColorMode::kColor : ColorMode::kGray;
  return opencv::ToMat<Mat>(DecodeImageOrLog(datum, mode));
}

template <typename Mat = cv::Mat>
Mat DecodeDatumToCVMatNative(const Datum& datum) {
  return opencv::ToMat<Mat>(DecodeImageOrLog(datum, ColorMode::kUnchanged));
}

template <typename Later = void>
void CVMatToDatum(const cv::Mat& cv_img, Datum* datum) {
  ToDatum(opencv::ToImage<opencv::Deferred<cv::Mat, Later>>(cv_img), datum);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const cv::Mat& cv_img, Blob<Dtype>* transformed_blob) {
  Transform(opencv::ToImage<opencv::Deferred<cv::Mat, Dtype>>(cv_img), transformed_blob);
}

template <typename Dtype>
void DataTransformer<Dtype>::Transform(const vector<cv::Mat>& mat_vector,
                                       Blob<Dtype>* transformed_blob) {
  Transform(opencv::ToImages<opencv::Deferred<vector<cv::Mat>, Dtype>>(mat_vector),
            transformed_blob);
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const cv::Mat& cv_img) const {
  return InferBlobShape(opencv::ToImage<opencv::Deferred<cv::Mat, Dtype>>(cv_img));
}

template <typename Dtype>
vector<int> DataTransformer<Dtype>::InferBlobShape(const vector<cv::Mat>& mat_vector) const {
  return InferBlobShape(opencv::ToImages<opencv::Deferred<vector<cv::Mat>, Dtype>>(mat_vector));
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::AddMatVector(const vector<cv::Mat>& mat_vector,
                                          const vector<int>& labels) {
  AddImageVector(opencv::ToImages<opencv::Deferred<vector<cv::Mat>, Dtype>>(mat_vector), labels);
}

}  // namespace caffe
