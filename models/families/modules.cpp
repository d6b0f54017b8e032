#include "models/families/modules.hpp"

#include "models/families/tokens.hpp"

namespace caffe::families {
namespace {

template <typename Layer>
Layer WithArrays(Checkpoint& arrays, const std::string& name, const Tensor& weights, Layer layer) {
  layer = layer.Named(name).Weights(Given(weights));
  return arrays.Has(name + ".bias") ? layer.Bias(Given(arrays.Take(name + ".bias", 1)))
                                    : layer.NoBias();
}

// The arrays one after another along their first axis.
Tensor Stacked(const std::vector<Tensor>& parts) {
  const int64_t rows = parts[0].size(0);
  const Tensor all = Tensor::Empty(
      parts[0].shape().With(0, rows * static_cast<int64_t>(parts.size())), ElementType::kFloat32);
  for (size_t i = 0; i < parts.size(); ++i) {
    DOPPIO_REQUIRE(parts[i].shape() == parts[0].shape(), "its projections are {} and {}.",
                   parts[0].shape(), parts[i].shape());
    all.Slice(0, static_cast<int64_t>(i) * rows, rows).CopyFrom(parts[i]);
  }
  return all;
}

}  // namespace

Tensor Times(double factor, const Tensor& array) {
  std::vector<float> values = array.ToVector<float>();
  for (float& value : values) {
    value = static_cast<float>(value * factor);
  }
  return Tensor::FromVector(array.shape(), values);
}

builder::Convolution Conv2d(Checkpoint& arrays, const std::string& name) {
  const Tensor weights = arrays.Take(name + ".weight", 4);
  const std::vector<int> sizes = weights.shape().ToInts();
  return WithArrays(arrays, name, weights, builder::Convolution(sizes[0], {sizes[2], sizes[3]}));
}

builder::Graph BatchNorm2d(Checkpoint& arrays, const std::string& name, const std::string& blob) {
  arrays.Leave(name + ".num_batches_tracked");
  return Into(blob, builder::BatchNorm().Named(name))
             .Options(fmt::format("batch_norm_param {{ moving_average_fraction: {} }}",
                                  kBatchNormMomentum))
             .Weights(Given(Times(kBatchNormTotal, arrays.Take(name + ".running_mean", 1))), 0)
             .Weights(Given(Times(kBatchNormTotal, arrays.Take(name + ".running_var", 1))), 1)
             .Weights(Given(Tensor::Full({1}, ElementType::kFloat32, kBatchNormTotal)), 2)
         << Into(blob, builder::Scale().Named(name + ".scale"))
                .Weights(Given(arrays.Take(name + ".weight", 1)))
                .Bias(Given(arrays.Take(name + ".bias", 1)));
}

builder::InnerProduct Linear(Checkpoint& arrays, const std::string& name) {
  const Tensor weights = arrays.Take(name + ".weight", 2);
  return WithArrays(arrays, name, weights, builder::InnerProduct(weights.shape().ToInts()[0]))
      .Options("inner_product_param { axis: -1 }");
}

builder::AnyLayer LayerNorm(Checkpoint& arrays, const std::string& name, float epsilon) {
  return builder::AnyLayer("LayerNorm", fmt::format("layer_norm_param {{ eps: {} }}", epsilon))
      .Named(name)
      .Weights(Given(arrays.Take(name + ".weight", 1)))
      .Bias(Given(arrays.Take(name + ".bias", 1)));
}

builder::AnyLayer Embedding(Checkpoint& arrays, const std::string& name) {
  const Tensor table = arrays.Take(name + ".weight", 2);
  const std::vector<int> sizes = table.shape().ToInts();
  return builder::Embed(sizes[0], sizes[1]).Named(name).Weights(Given(table));
}

builder::AnyLayer SelfAttention(Checkpoint& arrays, const std::string& prefix,
                                const std::vector<std::string>& projections,
                                const std::string& output, int heads, float dropout) {
  builder::AnyLayer layer("Attention", fmt::format("attention_param {{ num_heads: {} }}", heads));
  if (dropout != 0) {
    layer.param.mutable_attention_param()->set_dropout_ratio(dropout);
  }
  const bool biased = arrays.Has(prefix + projections[0] + ".bias");
  std::vector<Tensor> weights;
  std::vector<Tensor> biases;
  for (const std::string& projection : projections) {
    weights.push_back(arrays.Take(prefix + projection + ".weight", 2));
    if (biased) {
      biases.push_back(arrays.Take(prefix + projection + ".bias", 1));
    }
  }
  // The layer has both of its biases or neither, so one that the model lacks stays at 0.
  layer = biased ? layer.Bias(Given(At(prefix, [&] { return Stacked(biases); })))
                 : layer.Options("param {} param { lr_mult: 0 }");
  return layer.Weights(Given(At(prefix, [&] { return Stacked(weights); })))
      .Weights(Given(arrays.Take(prefix + output + ".weight", 2)), 2)
      .Weights(Given(arrays.Take(prefix + output + ".bias", 1)), 3);
}

builder::Graph Pooler(Checkpoint& arrays) {
  return ClassToken().Named("class_token")
         << Linear(arrays, "pooler.dense") << builder::Tanh().Named("pooler_output");
}

builder::AnyLayer Gelu(bool by_tanh) {
  builder::AnyLayer gelu("GELU", by_tanh ? "gelu_param { approximate: true }" : "");
  gelu.flow = builder::Node::Flow::kInPlace;
  return gelu;
}

builder::AnyLayer ActivationOf(const Config& config) {
  const auto name = config.Get<std::string>("hidden_act", "gelu");
  if (name == "gelu" || name == "gelu_new" || name == "gelu_pytorch_tanh") {
    return Gelu(name != "gelu");
  }
  config.RequireOnly("hidden_act", "relu");
  return builder::Relu();
}

builder::Graph DropoutOf(float ratio) {
  return ratio != 0 ? builder::Dropout(ratio) : builder::Graph();
}

builder::Node Output(const std::string& name) {
  builder::Node output = builder::AnyLayer("Split").Named(name);
  output.flow = builder::Node::Flow::kAside;
  return output;
}

}  // namespace caffe::families
