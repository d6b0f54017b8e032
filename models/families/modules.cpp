#include "models/families/modules.hpp"

#include <vector>

namespace caffe::families {
namespace {

template <typename Layer>
Layer WithArrays(Checkpoint& arrays, const std::string& name, const Tensor& weights, Layer layer) {
  layer = layer.Named(name).Weights(Given(weights));
  return arrays.Has(name + ".bias") ? layer.Bias(Given(arrays.Take(name + ".bias", 1)))
                                    : layer.NoBias();
}

Tensor Times(float factor, const Tensor& array) {
  std::vector<float> values = array.ToVector<float>();
  for (float& value : values) {
    value *= factor;
  }
  return Tensor::FromVector(array.shape(), values);
}

}  // namespace

builder::Convolution Conv2d(Checkpoint& arrays, const std::string& name) {
  const Tensor weights = arrays.Take(name + ".weight", 4);
  const std::vector<int> sizes = weights.shape().ToInts();
  return WithArrays(arrays, name, weights, builder::Convolution(sizes[0], {sizes[2], sizes[3]}));
}

builder::Graph BatchNorm2d(Checkpoint& arrays, const std::string& name, const std::string& blob) {
  // Caffe keeps running sums and their total, which at PyTorch's momentum tends to 10. A power of
  // two near that rounds nothing.
  constexpr float kTotal = 8;
  arrays.Leave(name + ".num_batches_tracked");
  return Into(blob, builder::BatchNorm().Named(name))
             .Options("batch_norm_param { moving_average_fraction: 0.9 }")
             .Weights(Given(Times(kTotal, arrays.Take(name + ".running_mean", 1))), 0)
             .Weights(Given(Times(kTotal, arrays.Take(name + ".running_var", 1))), 1)
             .Weights(Given(Tensor::Full({1}, ElementType::kFloat32, kTotal)), 2)
         << Into(blob, builder::Scale().Named(name + ".scale"))
                .Weights(Given(arrays.Take(name + ".weight", 1)))
                .Bias(Given(arrays.Take(name + ".bias", 1)));
}

builder::InnerProduct Linear(Checkpoint& arrays, const std::string& name) {
  const Tensor weights = arrays.Take(name + ".weight", 2);
  return WithArrays(arrays, name, weights, builder::InnerProduct(weights.shape().ToInts()[0]))
      .Options("inner_product_param { axis: -1 }");
}

builder::Node Output(const std::string& name) {
  builder::Node output = builder::AnyLayer("Split").Named(name);
  output.flow = builder::Node::Flow::kAside;
  return output;
}

}  // namespace caffe::families
