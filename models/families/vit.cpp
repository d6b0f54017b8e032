// The vision transformer, and DINOv2, which adds a learnt factor to each residual branch.
#include <algorithm>
#include <cmath>
#include <functional>

#include "models/families/families.hpp"
#include "models/families/modules.hpp"
#include "models/families/operators.hpp"
#include "models/families/tokens.hpp"

namespace caffe::families {
namespace {

using builder::Graph;

// The names of modules. Those of a block follow its own name.
struct VitNames {
  std::string patches, class_token, positions, blocks, last_norm;
  std::string norm1, attention;
  std::vector<std::string> projections;
  std::string attention_output, factor1, norm2, widen, narrow, factor2;
};

struct VitOptions {
  int depth = 0;
  int heads = 0;
  float epsilon = 1e-6F;
  builder::AnyLayer activation = Gelu(false);
  float dropout = 0;  // After the embeddings and after attention.
  float attention_dropout = 0;
  float mlp_dropout = 0;
  // PyTorch's bicubic resize is another filter with `antialias`, which timm asks for.
  bool antialias = false;
};

// The position embeddings of the patches, resized in the net to the grid of the blob before them.
Graph PositionsOnGrid(const std::string& name, const Tensor& of_patches, bool antialias) {
  const auto side = static_cast<int64_t>(std::lround(std::sqrt(of_patches.size(1))));
  DOPPIO_REQUIRE(side > 0 && side * side == of_patches.size(1),
                 "\"{}\" is for {} patches, which make no square.", name, of_patches.size(1));
  const Tensor grid = of_patches.Transposed().Clone().Reshape({1, of_patches.size(2), side, side});
  std::vector<std::string> options = {"absent: [1, 2]", "attribute { name: 'mode' s: 'cubic' }"};
  if (antialias) {
    options.insert(options.end(), {Attribute("antialias", 1), Attribute("exclude_outside", 1),
                                   "attribute { name: 'cubic_coeff_a' f: -0.5 }"});
  }
  return Operator("Shape", {Attribute("start", 1)}).Named(name + ".grid")
         << Operator("Concat", {Attribute("axis", 0), IntegersAt(0, {1})}).Named(name + ".shape")
         << OperatorOn(grid, "Resize", options).Named(name);
}

// The class token for each image. Its position embedding is part of it.
Graph ClassTokens(const std::string& name, const Tensor& token, const Tensor& position) {
  DOPPIO_REQUIRE(token.shape() == position.shape(), "\"{}\" is {}, but a position is {}.", name,
                 token.shape(), position.shape());
  std::vector<float> sum = token.ToVector<float>();
  const std::vector<float> added = position.ToVector<float>();
  std::transform(sum.begin(), sum.end(), added.begin(), sum.begin(), std::plus<>());
  return Operator("Shape", {Attribute("end", 1)}).Named(name + ".batch")
         << Operator("Concat", {Attribute("axis", 0), IntegersAt(1, {1, 1})}).Named(name + ".shape")
         << OperatorOn(Tensor::FromVector(token.shape(), sum), "Expand").Named(name);
}

Graph VitBlock(Checkpoint& arrays, const VitNames& names, const VitOptions& options, int index) {
  const std::string block = names.blocks + std::to_string(index);
  Graph attention = LayerNorm(arrays, block + names.norm1, options.epsilon);
  attention << SelfAttention(arrays, block, names.projections, names.attention_output,
                             options.heads, options.attention_dropout)
                   .Named(block + names.attention)
            << DropoutOf(options.dropout);
  Graph mlp = LayerNorm(arrays, block + names.norm2, options.epsilon);
  mlp << Linear(arrays, block + names.widen) << options.activation
      << Linear(arrays, block + names.narrow) << DropoutOf(options.mlp_dropout);
  for (const auto& [branch, factor] :
       {std::pair(&attention, block + names.factor1), std::pair(&mlp, block + names.factor2)}) {
    if (factor != block && arrays.Has(factor)) {
      *branch << builder::AnyLayer("Scale", "scale_param { axis: 2 }")
                     .Named(factor)
                     .Weights(Given(arrays.Take(factor, 1)));
    }
  }
  return builder::Sum(builder::Identity(), attention).Named(block + ".attended")
         << builder::Sum(builder::Identity(), mlp).Named(block);
}

ImageModel VitOf(Checkpoint& arrays, const VitNames& names, const VitOptions& options, int size) {
  const builder::Convolution patches = Conv2d(arrays, names.patches);
  const std::vector<int> filters = patches.weights.at(0).values.shape().ToInts();
  const int patch = filters[2];
  const int side = std::max((size + patch / 2) / patch, 1);
  const Tensor positions = arrays.Take(names.positions, 3);

  ImageModel model;
  model.channels = filters[1];
  model.size = side * patch;
  model.is_transformer = true;
  const Graph on_grid = PositionsOnGrid(
      names.positions, positions.Slice(1, 1, positions.size(1) - 1), options.antialias);
  const Graph patch_tokens =
      Operator("Add").Of({builder::Identity(), on_grid}).Named("patches")
      << builder::Reshape({0, 0, -1}).Named("patches.flat")
      << builder::AnyLayer("Permute", "permute_param { order: [0, 2, 1] }").Named("patches.tokens");
  const Graph class_tokens =
      ClassTokens(names.class_token, arrays.Take(names.class_token, 3), positions.Slice(1, 0, 1));
  model.trunk << patches.Stride({patch, filters[3]})
              << builder::Concat(class_tokens, patch_tokens).Named("tokens")
              << DropoutOf(options.dropout);
  for (int i = 0; i < options.depth; ++i) {
    model.trunk << VitBlock(arrays, names, options, i);
  }
  model.trunk << LayerNorm(arrays, names.last_norm, options.epsilon);
  model.to_maps = TokensAsMap("feature_map", 1, side);
  model.maps = {{"feature_map", filters[0], patch}};
  model.to_pooled = ClassToken().Named("class_token");
  return model;
}

VitNames TransformersNames() {
  VitNames names;
  names.patches = "embeddings.patch_embeddings.projection";
  names.class_token = "embeddings.cls_token";
  names.positions = "embeddings.position_embeddings";
  names.blocks = "encoder.layer.";
  names.last_norm = "layernorm";
  names.attention = ".attention";
  names.projections = {".attention.attention.query", ".attention.attention.key",
                       ".attention.attention.value"};
  names.attention_output = ".attention.output.dense";
  return names;
}

VitOptions TransformersOptions(const Config& config, float usual_epsilon) {
  VitOptions options;
  options.depth = config.Size("num_hidden_layers", 12);
  options.heads = config.Size("num_attention_heads", 12);
  options.epsilon = config.Get("layer_norm_eps", usual_epsilon);
  options.activation = ActivationOf(config);
  options.dropout = config.Get("hidden_dropout_prob", 0.0F);
  options.attention_dropout = config.Get("attention_probs_dropout_prob", 0.0F);
  return options;
}

}  // namespace

ImageModel Vit(const Config& config, Checkpoint& arrays, int size) {
  config.RequireOnly("pooler_act", "tanh");
  VitNames names = TransformersNames();
  names.norm1 = ".layernorm_before";
  names.norm2 = ".layernorm_after";
  names.widen = ".intermediate.dense";
  names.narrow = ".output.dense";
  VitOptions options = TransformersOptions(config, 1e-12F);
  options.mlp_dropout = options.dropout;
  arrays.Leave("embeddings.mask_token");
  ImageModel model = VitOf(arrays, names, options, size);
  if (arrays.Has("classifier")) {
    arrays.Leave("pooler");
    model.to_outputs << model.to_pooled << Into(kLogits, Linear(arrays, "classifier"));
  } else {
    model.to_outputs << Output("last_hidden_state");
  }
  if (arrays.Has("pooler")) {
    model.to_outputs << Pooler(arrays);
  }
  return model;
}

ImageModel Dinov2(const Config& config, Checkpoint& arrays, int size) {
  config.RequireOnly("use_swiglu_ffn", false);
  config.RequireOnly("drop_path_rate", 0);
  VitNames names = TransformersNames();
  names.norm1 = ".norm1";
  names.factor1 = ".layer_scale1.lambda1";
  names.norm2 = ".norm2";
  names.widen = ".mlp.fc1";
  names.narrow = ".mlp.fc2";
  names.factor2 = ".layer_scale2.lambda1";
  arrays.Leave("embeddings.mask_token");
  ImageModel model = VitOf(arrays, names, TransformersOptions(config, 1e-6F), size);
  // What its own classifier reads.
  model.to_pooled = builder::Concat(model.to_pooled, TokensAfter(1).Named("patch_tokens")
                                                         << MeanOfTokens().Named("mean_token"))
                        .Named("pooled");
  if (arrays.Has("classifier")) {
    model.to_outputs << model.to_pooled << Into(kLogits, Linear(arrays, "classifier"));
  } else {
    model.to_outputs << Output("last_hidden_state") << ClassToken().Named("pooler_output");
  }
  return model;
}

ImageModel TimmVit(const Config& config, Checkpoint& arrays, int size) {
  config.RequireOnly("global_pool", "token");
  const VitNames names = {
      "patch_embed.proj", "cls_token", "pos_embed",   "blocks.",    "norm",
      ".norm1",           ".attn",     {".attn.qkv"}, ".attn.proj", ".ls1.gamma",
      ".norm2",           ".mlp.fc1",  ".mlp.fc2",    ".ls2.gamma"};
  // Its config has no sizes. From tiny to large, each head has this many features.
  constexpr int kFeaturesOfHead = 64;
  VitOptions options;
  options.heads = Checkpoint(arrays).Take("cls_token", 3).shape().ToInts()[2] / kFeaturesOfHead;
  while (arrays.Has(names.blocks + std::to_string(options.depth))) {
    ++options.depth;
  }
  options.antialias = true;
  ImageModel model = VitOf(arrays, names, options, size);
  if (arrays.Has("head")) {
    model.to_outputs << model.to_pooled << Into(kLogits, Linear(arrays, "head"));
  } else {
    model.to_outputs << Output("last_hidden_state") << ClassToken().Named("pooler_output");
  }
  return model;
}

}  // namespace caffe::families
