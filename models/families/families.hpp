// The architectures that are read from a config.json and safetensors. Each function consumes all
// the arrays that it knows, and throws on options that it does not implement.
#pragma once

#include <string>
#include <vector>

#include "builder/graph.hpp"
#include "models/checkpoint.hpp"
#include "models/config.hpp"
#include "models/pretrained.hpp"

namespace caffe::families {

// The output of a model that has a classifier.
constexpr char kLogits[] = "logits";

// An image model, in parts. Each of the last three graphs continues from the trunk.
struct ImageModel {
  int channels = 0;
  int size = 0;  // The supported input size nearest to the one requested.
  bool is_transformer = false;
  std::vector<FeatureMap> maps;

  builder::Graph trunk;
  builder::Graph to_maps;  // The extra layers needed to produce all of `maps`.
  builder::Graph to_pooled;
  builder::Graph to_outputs;  // Produces the same outputs as the model's original library.
};

ImageModel TimmResNet(const Config& config, Checkpoint& arrays, int size);
ImageModel ResNet(const Config& config, Checkpoint& arrays, int size);
ImageModel TimmVit(const Config& config, Checkpoint& arrays, int size);
ImageModel Vit(const Config& config, Checkpoint& arrays, int size);
ImageModel Dinov2(const Config& config, Checkpoint& arrays, int size);

// The whole net, with its inputs. `folder` may have the modules of sentence-transformers.
builder::Graph Bert(const Config& config, Checkpoint& arrays, const std::string& folder);

}  // namespace caffe::families
