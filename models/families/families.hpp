// The architectures that are read from a config.json and safetensors. Each function takes all the
// arrays that it knows, and refuses the options that it does not implement.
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

// A model of images, in parts. Each of the last three continues the trunk.
struct ImageModel {
  int channels = 0;
  int size = 0;  // The nearest to the one that was asked for.
  bool is_transformer = false;
  std::vector<FeatureMap> maps;

  builder::Graph trunk;
  builder::Graph to_maps;  // Whatever it takes to have all of `maps`.
  builder::Graph to_pooled;
  builder::Graph to_outputs;  // Those of the model in its own library.
};

ImageModel TimmResNet(const Config& config, Checkpoint& arrays, int size);
ImageModel ResNet(const Config& config, Checkpoint& arrays, int size);
ImageModel TimmVit(const Config& config, Checkpoint& arrays, int size);
ImageModel Vit(const Config& config, Checkpoint& arrays, int size);
ImageModel Dinov2(const Config& config, Checkpoint& arrays, int size);

// The whole net, with its inputs. `folder` may have the modules of sentence-transformers.
builder::Graph Bert(const Config& config, Checkpoint& arrays, const std::string& folder);

}  // namespace caffe::families
