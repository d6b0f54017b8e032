// ResNet, ResNeXt and their wide and deep-stemmed variants. The arrays tell the widths and depths.
#include <climits>

#include "models/families/families.hpp"
#include "models/families/modules.hpp"

namespace caffe::families {
namespace {

using builder::Graph;

// The names of a convolution and of the batch normalisation after it.
struct Unit {
  std::string convolution;
  std::string norm;
};

struct ResidualBlock {
  std::string name;
  std::vector<Unit> units;
  Unit projection;  // Of the shortcut, if the arrays have it.
};

struct ResNetLayout {
  std::vector<Unit> stem;
  std::vector<std::vector<ResidualBlock>> stages;
  std::string classifier;
  bool first_stage_strides = false;
  int strided_in_bottleneck = 1;  // Which of its three units.
  bool pools_shortcuts = false;   // Rather than striding their convolutions.
};

// `channels` are those of its input, and then of its output.
Graph Normalized(Checkpoint& arrays, const Unit& unit, int stride, int* channels) {
  builder::Convolution convolution = Conv2d(arrays, unit.convolution);
  const std::vector<int> sizes = convolution.weights[0].values.shape().ToInts();
  if (sizes[2] > 1) {
    convolution = convolution.Pad(sizes[2] / 2);
  }
  if (stride > 1) {
    convolution = convolution.Stride(stride);
  }
  if (*channels > sizes[1]) {
    convolution = convolution.Groups(*channels / sizes[1]);
  }
  *channels = sizes[0];
  return convolution << BatchNorm2d(arrays, unit.norm, unit.convolution);
}

Graph Residual(Checkpoint& arrays, const ResNetLayout& layout, const ResidualBlock& block,
               int stride, int* channels) {
  Graph shortcut;
  if (int inputs = *channels; arrays.Has(block.projection.convolution)) {
    if (layout.pools_shortcuts && stride > 1) {
      shortcut << builder::AveragePool(2, 2).Named(block.name + ".pool");
    }
    shortcut << Normalized(arrays, block.projection, layout.pools_shortcuts ? 1 : stride, &inputs);
  }
  Graph branch;
  const int count = static_cast<int>(block.units.size());
  const int strided = count == 3 ? layout.strided_in_bottleneck : 0;
  for (int i = 0; i < count; ++i) {
    branch << Normalized(arrays, block.units[i], i == strided ? stride : 1, channels);
    if (i + 1 < count) {
      branch << builder::Relu();
    }
  }
  return builder::Sum(shortcut, branch).Named(block.name) << builder::Relu();
}

ImageModel ResNetOf(Checkpoint& arrays, const ResNetLayout& layout, int size) {
  ImageModel model;
  model.size = size;
  int channels = 0;
  for (const Unit& unit : layout.stem) {
    model.trunk << Normalized(arrays, unit, channels == 0 ? 2 : 1, &channels) << builder::Relu();
  }
  model.channels = model.trunk.nodes()[0].weights.at(0).values.shape().ToInts()[1];
  model.maps = {{layout.stem.back().convolution, channels, 2}};
  model.trunk << builder::MaxPool(3, 2).Pad(1).RoundDown().Named("maxpool");
  int total_stride = 4;
  for (const std::vector<ResidualBlock>& stage : layout.stages) {
    int stride = model.maps.size() > 1 || layout.first_stage_strides ? 2 : 1;
    DOPPIO_REQUIRE(total_stride <= INT_MAX / stride, "the model has too many stages.");
    total_stride *= stride;
    for (const ResidualBlock& block : stage) {
      model.trunk << Residual(arrays, layout, block, std::exchange(stride, 1), &channels);
    }
    model.maps.push_back({stage.back().name, channels, total_stride});
  }
  model.to_pooled << builder::GlobalAveragePool().Named("global_pool")
                  << builder::Flatten().Named("pooler_output");
  if (arrays.Has(layout.classifier)) {
    model.to_outputs << model.to_pooled << Into(kLogits, Linear(arrays, layout.classifier));
  } else {
    model.to_outputs << Output("last_hidden_state") << model.to_pooled;
  }
  return model;
}

// The blocks PREFIX0, PREFIX1 and so on: at least one, so that a missing stage is reported.
template <typename UnitOf>
std::vector<ResidualBlock> BlocksOf(const Checkpoint& arrays, const std::string& prefix,
                                    const Unit& projection, UnitOf unit_of) {
  std::vector<ResidualBlock> blocks;
  for (int i = 0; i == 0 || arrays.Has(prefix + std::to_string(i)); ++i) {
    const std::string name = prefix + std::to_string(i);
    blocks.push_back({name,
                      {unit_of(name, 0), unit_of(name, 1)},
                      {name + projection.convolution, name + projection.norm}});
    if (arrays.Has(unit_of(name, 2).convolution)) {
      blocks.back().units.push_back(unit_of(name, 2));
    }
  }
  return blocks;
}

}  // namespace

ImageModel TimmResNet(const Config& config, Checkpoint& arrays, int size) {
  config.RequireOnly("global_pool", "avg");
  ResNetLayout layout = {{{"conv1", "bn1"}}, {}, "fc"};
  if (arrays.Has("conv1.0")) {
    layout.stem = {{"conv1.0", "conv1.1"}, {"conv1.3", "conv1.4"}, {"conv1.6", "bn1"}};
  }
  layout.pools_shortcuts = arrays.Has("layer2.0.downsample.2");
  const Unit projection = layout.pools_shortcuts ? Unit{".downsample.1", ".downsample.2"}
                                                 : Unit{".downsample.0", ".downsample.1"};
  const auto unit_of = [](const std::string& block, int i) {
    return Unit{fmt::format("{}.conv{}", block, i + 1), fmt::format("{}.bn{}", block, i + 1)};
  };
  for (const char* stage : {"layer1.", "layer2.", "layer3.", "layer4."}) {
    layout.stages.push_back(BlocksOf(arrays, stage, projection, unit_of));
  }
  return ResNetOf(arrays, layout, size);
}

ImageModel ResNet(const Config& config, Checkpoint& arrays, int size) {
  config.RequireOnly("hidden_act", "relu");
  const auto unit_in = [](const std::string& module) {
    return Unit{module + ".convolution", module + ".normalization"};
  };
  const auto unit_of = [&](const std::string& block, int i) {
    return unit_in(fmt::format("{}.layer.{}", block, i));
  };
  ResNetLayout layout = {{unit_in("embedder.embedder")}, {}, "classifier.1"};
  layout.first_stage_strides = config.Get("downsample_in_first_stage", false);
  layout.strided_in_bottleneck = config.Get("downsample_in_bottleneck", false) ? 0 : 1;
  for (const double depth : config.Get("depths", std::vector<double>{3, 4, 6, 3})) {
    const std::string stage = fmt::format("encoder.stages.{}.layers.", layout.stages.size());
    layout.stages.push_back(BlocksOf(arrays, stage, unit_in(".shortcut"), unit_of));
    DOPPIO_REQUIRE(static_cast<double>(layout.stages.back().size()) == depth,
                   "{}: \"depths\" has {} blocks in stage {}, but the arrays have {}.",
                   config.place(), depth, layout.stages.size() - 1, layout.stages.back().size());
  }
  return ResNetOf(arrays, layout, size);
}

}  // namespace caffe::families
