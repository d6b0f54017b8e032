#include "exchange/strict/strict.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "exchange/conversion_errors.hpp"
#include "exchange/strict/caffe_1_0.hpp"
#include "exchange/strict/compose/permuting.hpp"
#include "exchange/strict/operators/operators.hpp"
#include "exchange/strict/rewrites.hpp"
#include "exchange/strict/views.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/graph_layer.hpp"
#include "framework/registry.hpp"
#include "io/text/upgrade.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace strict {
namespace {

// Takes the layers of a built net in turn.
class Conversion {
 public:
  Conversion(const Net<float>& net, const StrictTarget& target) : net_(net), builder_(target) {}

  // `index` is the layer's in the net, which has splits too.
  void Add(const LayerParameter& written, size_t index, const BlobUse& use) {
    builder_.BeginGroup(written.name());
    Values bottoms;
    for (const std::string& bottom : written.bottom()) {
      bottoms.push_back(values_.at(bottom));
    }
    Values tops(written.top_size());
    // What follows from an obstacle can still be tried, unless its shapes are not known.
    if (std::all_of(bottoms.begin(), bottoms.end(), std::mem_fn(&Value::defined)) &&
        !conversion_errors_.Try(Describe(written),
                                [&] { tops = Converted(written, index, bottoms, use); })) {
      tops = StandIns(written, index);
    }
    for (int i = 0; i < written.top_size(); ++i) {
      values_[written.top(i)] = tops[i];
    }
  }

  NetParameter Finish(const std::string& name) && {
    OperandList outputs;
    for (const int id : net_.output_blob_indices()) {
      const auto output = values_.find(net_.blob_names()[id]);
      if (output != values_.end() && output->second.defined()) {
        outputs.push_back(output->second);
      }
    }
    const bool has_permute = builder_.target().Has("Permute");
    builder_.Prune(outputs);
    NetParameter converted = std::move(builder_).Finish(name, outputs);
    for (const LayerParameter& layer : converted.layer()) {
      if (layer.type() == "Permute" && !has_permute) {
        conversion_errors_.Try(Describe(layer), [] {
          Fail(
              "Caffe 1.0 has no equivalent, short of slicing its bottom into more than {} parts. "
              "If the target has Permute, say --strict_caffe=Permute.",
              compose::kMostSlices);
        });
      }
    }
    conversion_errors_.RequireNone("layer", "written for Caffe 1.0");
    return converted;
  }

 private:
  Values Converted(const LayerParameter& written, size_t index, const Values& bottoms,
                   const BlobUse& use) {
    Layer<float>& layer = *net_.layers()[index];
    if (written.type() == "Operator") {
      operator_tops_.insert(written.top().begin(), written.top().end());
      return Settled(RewriteOperatorLayer(layer, bottoms, written.top_size(), builder_), written,
                     use);
    }
    Original old = {layer, written, {bottoms.begin(), bottoms.end()}, {}};
    old.param.clear_include();
    old.param.clear_exclude();
    old.param.clear_blobs();
    // What an operator gives in vain is pruned instead, and a constant needs no blob.
    if (written.type() == "Silence") {
      old.bottoms.clear();
      for (int i = 0; i < written.bottom_size(); ++i) {
        if (!bottoms[i].is_constant() && operator_tops_.count(written.bottom(i)) == 0) {
          old.bottoms.push_back(bottoms[i]);
        }
      }
      if (old.bottoms.empty()) {
        return {};
      }
    }
    const OperandList outlines = Outlines(old, index);
    if (AreConstants(outlines)) {
      return Settled({outlines.begin(), outlines.end()}, written, use);
    }
    for (const Operand& outline : outlines) {
      old.tops.push_back(outline.shape);
    }
    const Rewrite rewrite = RewriteFor(layer.layer_param().type(), builder_.target());
    for (const auto& weight : layer.blobs()) {
      ToBlobProto(weight->data_tensor().To(ElementType::kFloat32), Tensor(), old.param.add_blobs());
    }
    const Operand result = rewrite != nullptr ? rewrite(old, builder_) : Operand();
    const OperandList results = result.defined() ? OperandList{result} : Kept(std::move(old));
    Values tops;
    for (size_t i = 0; i < results.size(); ++i) {
      tops.push_back(Value(results[i]).StandingFor(outlines[i].type));
      const bool moves = written.type() == "Permute" || written.type() == "Reshape";
      tops.back().range = moves ? bottoms[0].range : tops.back().range;
    }
    return result.defined() ? Settled(tops, written, use) : tops;
  }

  // The shapes and types of the tops, and their elements if the layer only works on constants.
  OperandList Outlines(const Original& old, size_t index) const {
    const Blobs<float>& tops = net_.top_vecs()[index];
    const bool folds = AreConstants(old.bottoms) && net_.phase() == TEST &&
                       dynamic_cast<Lowerable*>(&old.layer) != nullptr;
    if (!tops.empty() && (folds || tops[0]->shape_knowledge() == ShapeKnowledge::kNothing)) {
      std::vector<Tensor> weights;
      for (const auto& weight : old.layer.blobs()) {
        weights.push_back(weight->data_tensor());
      }
      return TopsOf(old.param, old.bottoms, tops.size(), &weights);
    }
    OperandList outlines(tops.size());
    for (size_t i = 0; i < tops.size(); ++i) {
      outlines[i].shape = tops[i]->dims();
      outlines[i].type = tops[i]->type();
    }
    return outlines;
  }

  OperandList Kept(Original old) {
    const std::string& type = old.param.type();
    DOPPIO_REQUIRE(IsCaffeLayerType(type) || builder_.target().Has(type),
                   "Caffe 1.0 has no equivalent.");
    if (type == "Input") {
      old.param.clear_transform_param();  // The net's `preprocessing` says the same.
    }
    DropLaterFields(&old.param);
    return builder_.Keep(std::move(old.param), old.bottoms, old.tops);
  }

  // The results of a rewrite may be constants, or blobs that were there before. Those that are
  // outputs, losses or overwritten get blobs of their own.
  Values Settled(Values results, const LayerParameter& written, const BlobUse& use) {
    for (int i = 0; i < written.top_size(); ++i) {
      Operand top = results[i];
      if (i < written.loss_weight_size()) {
        LayerParameter split;
        split.set_type("Split");
        split.add_top(written.top(i));
        split.add_loss_weight(written.loss_weight(i));
        top = builder_.Keep(split, {top}, {top.shape})[0];
      } else if (use.is_output[i] || (use.overwritten && !top.is_constant())) {
        top = builder_.Unshared(top);
        top = use.overwritten && IsView(top, builder_) ? builder_.Add("Power", {top}) : top;
      }
      if (!top.is_constant() && !builder_.IsNamed(top)) {
        builder_.NameBlob(top, written.top(i));
      }
      results[i].blob = top.blob;
      results[i].constant = top.constant;
    }
    return results;
  }

  Values StandIns(const LayerParameter& written, size_t index) {
    Values tops;
    for (int i = 0; i < written.top_size(); ++i) {
      const Blob<float>& top = *net_.top_vecs()[index][i];
      LayerParameter source;
      source.add_top(written.top(i));
      tops.push_back(
          top.shape_knowledge() == ShapeKnowledge::kNothing
              ? Value()
              : Value(builder_.Keep(source, {}, {top.dims()})[0]).StandingFor(top.type()));
    }
    return tops;
  }

  const Net<float>& net_;
  NetBuilder builder_;
  ConversionErrors conversion_errors_;
  std::set<std::string> operator_tops_;
  std::map<std::string, Value> values_;  // The present one of each of the old net's blobs.
};

}  // namespace
}  // namespace strict

void RequireKnownTypes(const StrictTarget& target) {
  const std::vector<std::string> types = LayerRegistry<float>::LayerTypeList();
  for (const std::string& type : target.extra_types) {
    DOPPIO_REQUIRE(std::count(types.begin(), types.end(), type) > 0,
                   "there is no layer type \"{}\".{}", type, DidYouMean(type, types));
    DOPPIO_REQUIRE(type != "Operator",
                   "Operator layers are always rewritten. Name types such as ReLU6 or Permute.");
  }
}

NetParameter ToStrictCaffe(const NetParameter& definition, const Net<float>& net,
                           const StrictTarget& target) {
  RequireKnownTypes(target);
  NetParameter written = definition;
  UpgradeNet(&written);
  written = FilterByState(std::move(written));

  const std::vector<strict::BlobUse> uses = strict::BlobUses(written);
  strict::Conversion conversion(net, target);
  size_t index = 0;
  for (int position = 0; position < written.layer_size(); ++position) {
    const LayerParameter& layer = written.layer(position);
    // The net has these layers, with splits in between.
    while (net.layer_names().at(index) != layer.name()) {
      ++index;
    }
    conversion.Add(layer, index++, uses[position]);
  }
  NetParameter converted = std::move(conversion).Finish(written.name());
  if (written.force_backward()) {
    converted.set_force_backward(true);
  }
  converted.MergeFrom(net.metadata());
  return converted;
}

}  // namespace caffe
