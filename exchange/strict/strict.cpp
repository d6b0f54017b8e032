#include "exchange/strict/strict.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "exchange/obstacles.hpp"
#include "exchange/strict/caffe_1_0.hpp"
#include "exchange/strict/rewrites.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "io/text/upgrade.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace strict {
namespace {

// The present value of each of the old net's blobs.
using BlobValues = std::map<std::string, compose::Operand>;

Original OriginalAt(const Net<float>& net, size_t index, const LayerParameter& written,
                    const BlobValues& values) {
  Original old = {*net.layers()[index], written, {}, {}};
  old.param.clear_include();
  old.param.clear_exclude();
  old.param.clear_blobs();
  for (const auto& weight : old.layer.blobs()) {
    ToBlobProto(weight->data_tensor().To(ElementType::kFloat32), Tensor(), old.param.add_blobs());
  }
  for (const std::string& bottom : written.bottom()) {
    old.bottoms.push_back(values.at(bottom));
  }
  for (const Blob<float>* top : net.top_vecs()[index]) {
    old.tops.push_back(top->dims());
  }
  return old;
}

// A Split layer that gives a rewritten layer's result the loss weight that the layer had.
compose::Operand WithLossWeight(const Original& old, const compose::Operand& result,
                                compose::NetBuilder& builder) {
  LayerParameter split;
  split.set_type("Split");
  split.add_top(old.param.top(0));
  split.add_loss_weight(old.param.loss_weight(0));
  return builder.Keep(split, {result}, old.tops)[0];
}

bool IsView(const compose::Operand& x, const compose::NetBuilder& builder) {
  return builder.MakerOf(x, "Reshape") != nullptr || builder.MakerOf(x, "Flatten") != nullptr ||
         builder.MakerOf(x, "Split") != nullptr;
}

bool SharesMemoryInCaffe(const LayerParameter& layer) {
  const bool has_one_part = layer.bottom_size() == 1 && layer.top_size() == 1;
  return layer.type() == "Reshape" || layer.type() == "Flatten" || layer.type() == "Split" ||
         (has_one_part && (layer.type() == "Concat" || layer.type() == "Slice"));
}

// Whether a later layer runs in place on a top of the layer at `position`, or on a view of one.
bool IsOverwritten(const NetParameter& net, int position) {
  std::set<std::string> views(net.layer(position).top().begin(), net.layer(position).top().end());
  const auto is_view = [&](const std::string& blob) { return views.count(blob) > 0; };
  for (int later = position + 1; later < net.layer_size(); ++later) {
    const LayerParameter& layer = net.layer(later);
    if (std::any_of(layer.top().begin(), layer.top().end(), is_view)) {
      return true;
    }
    if (SharesMemoryInCaffe(layer) && is_view(layer.bottom(0))) {
      views.insert(layer.top().begin(), layer.top().end());
    }
  }
  return false;
}

compose::OperandList Converted(Original old, bool overwritten, compose::NetBuilder& builder) {
  const Rewrite rewrite = RewriteFor(old.layer.layer_param().type());
  compose::Operand result = rewrite != nullptr ? rewrite(old, builder) : compose::Operand();
  if (!result.defined()) {
    DOPPIO_REQUIRE(IsCaffeLayerType(old.param.type()), "Caffe 1.0 has no equivalent.");
    if (old.param.type() == "Input") {
      old.param.clear_transform_param();  // The net's `preprocessing` says the same.
    }
    DropLaterFields(&old.param);
    return builder.Keep(std::move(old.param), old.bottoms, old.tops);
  }
  if (!old.param.loss_weight().empty()) {
    return {WithLossWeight(old, result, builder)};
  }
  result = builder.Unshared(result);
  // In Caffe a view shares its bottom's memory, which a layer that runs in place would spoil.
  if (overwritten && IsView(result, builder)) {
    result = builder.Add("Power", {result});
  }
  builder.NameBlob(result, old.param.top(0));
  return {result};
}

}  // namespace
}  // namespace strict

NetParameter ToStrictCaffe(const NetParameter& definition, const Net<float>& net) {
  NetParameter written = definition;
  UpgradeNet(&written);
  written = FilterByState(std::move(written));

  compose::NetBuilder builder;
  Obstacles obstacles;
  strict::BlobValues values;
  size_t index = 0;
  for (int position = 0; position < written.layer_size(); ++position) {
    const LayerParameter& layer = written.layer(position);
    // The net has these layers, with splits in between.
    while (net.layer_names().at(index) != layer.name()) {
      ++index;
    }
    const strict::Original old = strict::OriginalAt(net, index++, layer, values);
    builder.BeginGroup(layer.name());
    const bool overwritten = strict::IsOverwritten(written, position);
    compose::OperandList tops;
    if (!obstacles.Try(Describe(layer),
                       [&] { tops = strict::Converted(old, overwritten, builder); })) {
      tops = builder.Keep(layer, old.bottoms, old.tops);  // So that the next can be tried.
    }
    for (int i = 0; i < layer.top_size(); ++i) {
      values[layer.top(i)] = tops[i];
    }
  }
  obstacles.RequireNone("layer", "written for Caffe 1.0");

  compose::OperandList outputs;
  for (const int id : net.output_blob_indices()) {
    if (values.count(net.blob_names()[id]) > 0) {
      outputs.push_back(values.at(net.blob_names()[id]));
    }
  }
  builder.Prune(outputs);
  NetParameter converted = std::move(builder).Finish(written.name(), outputs);
  if (written.force_backward()) {
    converted.set_force_backward(true);
  }
  converted.MergeFrom(net.metadata());
  return converted;
}

}  // namespace caffe
