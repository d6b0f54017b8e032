#include "builder/lowering.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/registry.hpp"

namespace caffe::builder {
namespace {

using google::protobuf::FieldDescriptor;

// Puts `filler` into the layer's options, under the name that they have for it.
void SetFiller(int index, const FillerParameter& filler, LayerParameter* layer) {
  const std::map<std::string, int> indices = {
      {"weight_filler", 0}, {"filler", 0}, {"bias_filler", 1}};
  std::vector<const FieldDescriptor*> fields;
  LayerParameter::GetReflection()->ListFields(*layer, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr) {
      continue;
    }
    for (const auto& [name, filled] : indices) {
      const FieldDescriptor* const slot = field->message_type()->FindFieldByName(name);
      if (slot != nullptr && filled == index) {
        auto* const options = LayerParameter::GetReflection()->MutableMessage(layer, field);
        options->GetReflection()->MutableMessage(options, slot)->CopyFrom(filler);
        return;
      }
    }
  }
  Fail("its options have no filler for weight blob {}. Give that with Npy or Values.", index);
}

bool HasRules(const LayerParameter& layer) {
  return !layer.include().empty() || !layer.exclude().empty();
}

// Whether, in `phase`, the first layer to mention `blob` reads it.
bool IsMissing(const NetParameter& definition, const std::string& blob, Phase phase) {
  NetState state;
  state.set_phase(phase);
  for (const LayerParameter& layer : definition.layer()) {
    const bool reads = std::count(layer.bottom().begin(), layer.bottom().end(), blob) > 0;
    const bool makes = std::count(layer.top().begin(), layer.top().end(), blob) > 0;
    if ((reads || makes) && IsIncluded(layer, state)) {
      return reads;
    }
  }
  return false;
}

// Shows the layer's bottom as its top, in exactly the nets that leave the layer out.
LayerParameter BypassOf(const LayerParameter& layer) {
  LayerParameter bypass;
  bypass.set_name(layer.name() + "_bypass");
  bypass.set_type("Split");
  bypass.add_bottom(layer.bottom(0));
  bypass.add_top(layer.top(0));
  *bypass.mutable_include() = layer.exclude();
  *bypass.mutable_exclude() = layer.include();
  return bypass;
}

// The blob that the next node reads.
struct Cursor {
  std::string blob;
  // Whether a layer of this chain computed it, so that no other branch reads it.
  bool own = false;
};

class Lowerer {
 public:
  Lowered Run(const Graph& graph) {
    NoteNames(graph);
    AddChain(graph, {});
    // From the last, as one bypass may read the top that an earlier one has to make.
    std::for_each(optional_.rbegin(), optional_.rend(), [this](int layer) { Bypass(layer); });
    return std::move(lowered_);
  }

 private:
  void NoteNames(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      taken_.insert(node.param.name());
      taken_.insert(node.param.top().begin(), node.param.top().end());
      read_by_name_.insert(node.param.bottom().begin(), node.param.bottom().end());
      read_by_name_.insert(node.also_reads.begin(), node.also_reads.end());
      for (const Graph& branch : node.branches) {
        NoteNames(branch);
      }
    }
  }

  Cursor AddChain(const Graph& graph, Cursor cursor) {
    for (const Node& node : graph.nodes()) {
      cursor = node.flow == Node::Flow::kJump ? Cursor{node.also_reads.at(0)} : Add(node, cursor);
    }
    return cursor;
  }

  Cursor Add(const Node& node, const Cursor& before) {
    std::vector<std::string> bottoms;
    for (const Graph& branch : node.branches) {
      bottoms.push_back(AddChain(branch, {before.blob}).blob);
    }
    LayerParameter& layer = *lowered_.definition.add_layer() = node.param;
    if (layer.name().empty()) {
      layer.set_name(FreshName(layer.type()));
    }
    InLayer(layer, [&] {
      DOPPIO_REQUIRE(names_.insert(layer.name()).second || HasRules(layer),
                     "an earlier layer has this name. Give each its own, or leave them unnamed.");
      Wire(node, before, std::move(bottoms), &layer);
      AddWeights(node, &layer);
    });
    if (node.flow == Node::Flow::kAside || layer.top().empty()) {
      return {before.blob};
    }
    if (HasRules(layer) && node.branches.empty() && !layer.bottom().empty() &&
        layer.bottom(0) != layer.top(0)) {
      optional_.push_back(lowered_.definition.layer_size() - 1);
      return {layer.top(0)};
    }
    // What a source or a view gives may be the caller's input, or integers.
    return {layer.top(0),
            !layer.bottom().empty() && !LayerRegistry<float>::Has(layer.type(), kKeepsType)};
  }

  void Wire(const Node& node, const Cursor& before, std::vector<std::string> bottoms,
            LayerParameter* layer) const {
    const auto made = LayerRegistry<float>::CreateLayer(*layer);
    // One that may have no bottoms, and lists tops but none of those, is complete as it is.
    const bool is_source =
        made->ExactNumBottomBlobs() == 0 || (made->MinBottomBlobs() == 0 && !layer->top().empty());
    if (bottoms.empty() && layer->bottom().empty() && !is_source) {
      bottoms.push_back(before.blob);
    }
    bottoms.insert(bottoms.end(), node.also_reads.begin(), node.also_reads.end());
    for (const std::string& bottom : bottoms) {
      DOPPIO_REQUIRE(!bottom.empty(), "nothing comes before it. Start the graph with an Input.");
      layer->add_bottom(bottom);
    }
    if (layer->top().empty() && made->ExactNumTopBlobs() != 0) {
      const bool in_place = node.flow == Node::Flow::kInPlace && node.param.name().empty() &&
                            before.own && read_by_name_.count(before.blob) == 0 &&
                            read_by_name_.count(layer->name()) == 0;
      layer->add_top(in_place ? before.blob : layer->name());
    }
  }

  void AddWeights(const Node& node, LayerParameter* layer) {
    for (const auto& [index, source] : node.weights) {
      if (source.is_filler()) {
        SetFiller(index, source.filler, layer);
      } else {
        lowered_.weights.push_back({lowered_.definition.layer_size() - 1, index, source});
      }
    }
  }

  // Keeps the chain whole in a phase that leaves out the layer at `position`.
  void Bypass(int position) {
    NetParameter& definition = lowered_.definition;
    const LayerParameter bypass = BypassOf(definition.layer(position));
    if (!IsMissing(definition, bypass.top(0), TRAIN) &&
        !IsMissing(definition, bypass.top(0), TEST)) {
      return;
    }
    *definition.add_layer() = bypass;
    auto& layers = *definition.mutable_layer();
    std::rotate(layers.pointer_begin() + position + 1, layers.pointer_end() - 1,
                layers.pointer_end());
    for (GivenWeight& given : lowered_.weights) {
      given.layer += given.layer > position ? 1 : 0;
    }
  }

  // "relu1", "relu2" and so on.
  std::string FreshName(std::string type) {
    std::transform(type.begin(), type.end(), type.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
    std::string name;
    do {
      name = type + std::to_string(++counts_[type]);
    } while (!taken_.insert(name).second);
    return name;
  }

  Lowered lowered_;
  std::set<std::string> taken_;         // By any layer or blob, even a later one.
  std::set<std::string> names_;         // Of the layers so far.
  std::set<std::string> read_by_name_;  // Blobs, which nothing may therefore overwrite.
  std::map<std::string, int> counts_;
  std::vector<int> optional_;  // The links of chains that some nets leave out, by position.
};

}  // namespace

Lowered Lower(const Graph& graph) { return Lowerer().Run(graph); }

}  // namespace caffe::builder
