#include "builder/lowering.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "framework/graph/describe.hpp"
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
    At(Describe(layer), [&] {
      DOPPIO_REQUIRE(names_.insert(layer.name()).second || !layer.include().empty() ||
                         !layer.exclude().empty(),
                     "an earlier layer has this name. Give each its own, or leave them unnamed.");
      Wire(node, before, std::move(bottoms), &layer);
      AddWeights(node, &layer);
    });
    if (node.flow == Node::Flow::kAside || layer.top().empty()) {
      return {before.blob};
    }
    // What a source or a view gives may be the caller's input, or integers.
    return {layer.top(0),
            !layer.bottom().empty() && !LayerRegistry<float>::Has(layer.type(), kKeepsType)};
  }

  void Wire(const Node& node, const Cursor& before, std::vector<std::string> bottoms,
            LayerParameter* layer) const {
    const auto made = LayerRegistry<float>::CreateLayer(*layer);
    if (bottoms.empty() && layer->bottom().empty() && made->ExactNumBottomBlobs() != 0) {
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
        lowered_.weights.push_back({layer->name(), index, source});
      }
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
};

}  // namespace

Lowered Lower(const Graph& graph) { return Lowerer().Run(graph); }

}  // namespace caffe::builder
