#include "framework/definition/splits.hpp"

#include <map>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"

namespace caffe {
namespace {

// The bottoms that read one top.
using Readers = std::vector<std::string*>;

// For each layer, for each of its tops.
std::vector<std::vector<Readers>> FindReaders(NetParameter* net) {
  std::vector<std::vector<Readers>> readers(net->layer_size());
  std::map<std::string, Readers*> latest;
  for (int i = 0; i < net->layer_size(); ++i) {
    LayerParameter& layer = *net->mutable_layer(i);
    for (std::string& bottom : *layer.mutable_bottom()) {
      if (latest.count(bottom) == 0) {
        std::vector<std::string> known;
        known.reserve(latest.size());
        for (const auto& entry : latest) {
          known.push_back(entry.first);
        }
        Fail("{}: no earlier layer of the {} phase makes its bottom \"{}\".{}", Describe(layer),
             Phase_Name(net->state().phase()), bottom, DidYouMean(bottom, known));
      }
      latest[bottom]->push_back(&bottom);
    }
    readers[i].resize(layer.top_size());
    for (int top = 0; top < layer.top_size(); ++top) {
      latest[layer.top(top)] = &readers[i][top];
    }
  }
  return readers;
}

// The split of `top`, which takes over its loss weight and its readers.
LayerParameter SplitOff(LayerParameter* layer, int top, float loss_weight, const Readers& readers) {
  LayerParameter split;
  split.set_name(SplitLayerName(layer->name(), layer->top(top), top));
  split.set_type("Split");
  split.add_bottom(layer->top(top));
  const auto add_top = [&](float weight) {
    split.add_top(SplitBlobName(layer->name(), layer->top(top), top, split.top_size()));
    if (loss_weight != 0) {
      split.add_loss_weight(weight);
    }
    return split.top(split.top_size() - 1);
  };
  if (loss_weight != 0) {
    add_top(loss_weight);
    layer->set_loss_weight(top, 0);
  }
  for (std::string* reader : readers) {
    *reader = add_top(0);
  }
  return split;
}

}  // namespace

NetParameter WithSplits(NetParameter net) {
  const std::vector<std::vector<Readers>> readers = FindReaders(&net);
  // The layers stay where they are, so the readers still point into them.
  auto layers = std::move(*net.mutable_layer());
  net.clear_layer();
  for (int i = 0; i < layers.size(); ++i) {
    LayerParameter& layer = *net.add_layer() = std::move(layers[i]);
    for (int top = 0; top < layer.top_size(); ++top) {
      const float loss_weight = top < layer.loss_weight_size() ? layer.loss_weight(top) : 0;
      if (readers[i][top].size() + (loss_weight != 0 ? 1 : 0) > 1) {
        *net.add_layer() = SplitOff(&layer, top, loss_weight, readers[i][top]);
      }
    }
  }
  return net;
}

bool IsInsertedSplit(const LayerParameter& layer) {
  return layer.type() == "Split" && layer.top_size() > 0 && layer.top(0) == layer.name() + "_0";
}

std::string SplitLayerName(const std::string& layer_name, const std::string& blob_name,
                           int blob_index) {
  return fmt::format("{}_{}_{}_split", blob_name, layer_name, blob_index);
}

std::string SplitBlobName(const std::string& layer_name, const std::string& blob_name,
                          int blob_index, int split_index) {
  return fmt::format("{}_{}", SplitLayerName(layer_name, blob_name, blob_index), split_index);
}

}  // namespace caffe
