// Small models, and short ways to call the C API.
#pragma once

#include <algorithm>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "c/doppio.h"

#define ASSERT_OK(call) ASSERT_EQ(call, DOPPIO_OK) << doppio_last_error()
#define EXPECT_OK(call) EXPECT_EQ(call, DOPPIO_OK) << doppio_last_error()
#define EXPECT_ERROR(call, status, part)  \
  EXPECT_EQ(call, DOPPIO_ERROR_##status); \
  EXPECT_THAT(doppio_last_error(), testing::HasSubstr(part))

namespace caffe {

using Floats = std::vector<float>;
using ModelHandle = std::unique_ptr<doppio_model, decltype(&doppio_model_free)>;

// y = W x + b, from two features to two.
constexpr const char* kLinear = R"(
  layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 dim: 2 } } }
  layer { name: "fc" type: "InnerProduct" bottom: "x" top: "y"
          inner_product_param { num_output: 2 } })";

inline std::string Released(const std::string& name) { return "test/released/0.1.0/" + name; }
inline std::string Scratch(const std::string& name) { return testing::TempDir() + "/" + name; }

inline std::string BytesOf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline doppio_tensor View(const std::vector<int64_t>& shape, const void* data,
                          doppio_type type = DOPPIO_FLOAT32) {
  doppio_tensor tensor = {type, static_cast<int>(shape.size()), {}, data};
  std::copy(shape.begin(), shape.end(), tensor.shape);
  return tensor;
}

inline std::vector<int64_t> ShapeOf(const doppio_tensor& tensor) {
  return {tensor.shape, tensor.shape + tensor.rank};
}

inline Floats FloatsOf(const doppio_tensor& tensor) {
  const auto* const first = static_cast<const float*>(tensor.data);
  return first != nullptr ? Floats(first, first + doppio_tensor_count(&tensor)) : Floats();
}

inline ModelHandle Parsed(const std::string& bytes) {
  doppio_model* model = nullptr;
  EXPECT_OK(doppio_model_load_memory(bytes.data(), bytes.size(), nullptr, 0, &model));
  return {model, doppio_model_free};
}

inline ModelHandle Loaded(const std::string& path, const std::string& weights = "") {
  doppio_model* model = nullptr;
  EXPECT_OK(doppio_model_load(path.c_str(), weights.empty() ? nullptr : weights.c_str(), &model));
  return {model, doppio_model_free};
}

inline void SetInput(const ModelHandle& model, const std::vector<int64_t>& shape, const Floats& x) {
  const doppio_tensor input = View(shape, x.data());
  EXPECT_OK(doppio_model_set_input(model.get(), nullptr, &input));
}

inline Floats OutputOf(const ModelHandle& model, const char* name = nullptr) {
  doppio_tensor output = {};
  EXPECT_OK(doppio_model_run(model.get()));
  EXPECT_OK(doppio_model_get_output(model.get(), name, &output));
  return FloatsOf(output);
}

inline Floats WeightOf(const ModelHandle& model, const char* name) {
  doppio_tensor weight = {};
  EXPECT_OK(doppio_model_get_weight(model.get(), name, &weight));
  return FloatsOf(weight);
}

// W is ((1, 2), (3, 4)), b is 0, and x is (1, -1), so y is (-1, -1).
inline ModelHandle LinearModel(const std::string& more_layers = "") {
  ModelHandle model = Parsed(kLinear + more_layers);
  const Floats values = {1, 2, 3, 4};
  const doppio_tensor weight = View({2, 2}, values.data());
  EXPECT_OK(doppio_model_set_weight(model.get(), "fc.0", &weight));
  SetInput(model, {1, 2}, {1, -1});
  return model;
}

// Gives a model of 8 x 8 images a batch of four.
inline ModelHandle WithImages(ModelHandle model) {
  Floats pixels(4 * 3 * 8 * 8);
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = static_cast<float>(i * 37 % 101) / 50 - 1;
  }
  SetInput(model, {4, 3, 8, 8}, pixels);
  return model;
}

// It has convolutions, BatchNorm and Dropout, and three classes.
inline ModelHandle ImageModel(const std::string& weights = Released("adamw_iter_7.caffemodel")) {
  return WithImages(Loaded(Released("deploy.prototxt"), weights));
}

}  // namespace caffe
