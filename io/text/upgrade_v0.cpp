#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <glog/logging.h>
#include <google/protobuf/text_format.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/text/source_location.hpp"
#include "io/text/upgrade.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

struct V0Type {
  V1LayerParameter::LayerType type;
  std::string options_field = {};      // The field of V1LayerParameter that takes its options.
  std::set<std::string> options = {};  // By their old names.
};

const std::map<std::string, V0Type>& V0Types() {
  using V1 = V1LayerParameter;
  static const std::map<std::string, V0Type> types = {
      {"accuracy", {V1::ACCURACY}},
      {"bnll", {V1::BNLL}},
      {"concat", {V1::CONCAT, "concat_param", {"concat_dim"}}},
      {"conv",
       {V1::CONVOLUTION,
        "convolution_param",
        {"num_output", "biasterm", "weight_filler", "bias_filler", "pad", "kernelsize", "group",
         "stride"}}},
      {"data", {V1::DATA, "data_param", {"source", "batchsize", "rand_skip"}}},
      {"dropout", {V1::DROPOUT, "dropout_param", {"dropout_ratio"}}},
      {"euclidean_loss", {V1::EUCLIDEAN_LOSS}},
      {"flatten", {V1::FLATTEN}},
      {"hdf5_data", {V1::HDF5_DATA, "hdf5_data_param", {"source", "batchsize"}}},
      {"hdf5_output", {V1::HDF5_OUTPUT, "", {"hdf5_output_param"}}},
      {"im2col", {V1::IM2COL}},
      {"images",
       {V1::IMAGE_DATA,
        "image_data_param",
        {"source", "batchsize", "rand_skip", "shuffle_images", "new_height", "new_width"}}},
      {"infogain_loss", {V1::INFOGAIN_LOSS, "infogain_loss_param", {"source"}}},
      {"innerproduct",
       {V1::INNER_PRODUCT,
        "inner_product_param",
        {"num_output", "biasterm", "weight_filler", "bias_filler"}}},
      {"lrn", {V1::LRN, "lrn_param", {"local_size", "alpha", "beta", "k"}}},
      {"multinomial_logistic_loss", {V1::MULTINOMIAL_LOGISTIC_LOSS}},
      {"pool", {V1::POOLING, "pooling_param", {"pad", "kernelsize", "stride", "pool"}}},
      {"relu", {V1::RELU}},
      {"sigmoid", {V1::SIGMOID}},
      {"softmax", {V1::SOFTMAX}},
      {"softmax_loss", {V1::SOFTMAX_LOSS}},
      {"split", {V1::SPLIT}},
      {"tanh", {V1::TANH}},
      {"window_data",
       {V1::WINDOW_DATA,
        "window_data_param",
        {"source", "batchsize", "det_fg_threshold", "det_bg_threshold", "det_fg_fraction",
         "det_context_pad", "det_crop_mode"}}},
  };
  return types;
}

const V0Type& FindV0Type(const std::string& name, const SourceLocation& location) {
  const auto found = V0Types().find(name);
  if (found == V0Types().end()) {
    std::vector<std::string> names;
    for (const auto& entry : V0Types()) {
      names.push_back(entry.first);
    }
    FailAt(location, fmt::format("the format of 2013 has no layer type \"{}\".{}", name,
                                 DidYouMean(name, names)));
  }
  return found->second;
}

std::string NewOptionName(const std::string& old) {
  static const std::map<std::string, std::string> renamed = {
      {"batchsize", "batch_size"},        {"biasterm", "bias_term"},
      {"cropsize", "crop_size"},          {"det_bg_threshold", "bg_threshold"},
      {"det_context_pad", "context_pad"}, {"det_crop_mode", "crop_mode"},
      {"det_fg_fraction", "fg_fraction"}, {"det_fg_threshold", "fg_threshold"},
      {"kernelsize", "kernel_size"},      {"meanfile", "mean_file"},
      {"shuffle_images", "shuffle"},
  };
  const auto found = renamed.find(old);
  return found == renamed.end() ? old : found->second;
}

// The message within `layer` that takes `option`, or null if a layer of `type` has no such option.
Message* HomeOfOption(const std::string& option, const V0Type& type, V1LayerParameter* layer) {
  if (option == "scale" || option == "meanfile" || option == "cropsize" || option == "mirror") {
    return layer->mutable_transform_param();
  }
  if (type.options.count(option) == 0) {
    return nullptr;
  }
  if (type.options_field.empty()) {
    return layer;
  }
  return V1LayerParameter::GetReflection()->MutableMessage(
      layer, V1LayerParameter::descriptor()->FindFieldByName(type.options_field));
}

void CopyOption(const V0LayerParameter& old, const FieldDescriptor* from, Message* home) {
  const FieldDescriptor* to = home->GetDescriptor()->FindFieldByName(NewOptionName(from->name()));
  if (from->message_type() != nullptr) {
    home->GetReflection()->MutableMessage(home, to)->CopyFrom(
        V0LayerParameter::GetReflection()->GetMessage(old, from));
    return;
  }
  // As text, a value fits a field that has since become repeated, or an enum of another message.
  std::string value;
  google::protobuf::TextFormat::PrintFieldValueToString(old, from, -1, &value);
  google::protobuf::TextFormat::ParseFieldValueFromString(value, to, home);
}

bool CopyOptions(const V0LayerParameter& old, const V0Type& type, V1LayerParameter* layer) {
  std::vector<const FieldDescriptor*> fields;
  V0LayerParameter::GetReflection()->ListFields(old, &fields);
  bool complete = true;
  for (const FieldDescriptor* field : fields) {
    const std::string& option = field->name();
    if (field->is_repeated() || option == "name" || option == "type" || option == "new_num" ||
        option == "new_channels") {
      continue;
    }
    if (Message* home = HomeOfOption(option, type, layer)) {
      CopyOption(old, field, home);
    } else {
      LOG(WARNING) << fmt::format("Layer \"{}\" ({}) has no option {}, which is ignored.",
                                  old.name(), old.type(), option);
      complete = false;
    }
  }
  return complete;
}

void TakePadding(const V1LayerParameter& padding, V1LayerParameter* reader) {
  const std::string& type = reader->layer().type();
  if ((type != "conv" && type != "pool") || reader->bottom_size() != 1 ||
      padding.bottom_size() != 1 || padding.top_size() != 1) {
    FailAt(reader->source_location(),
           fmt::format("layer \"{}\" ({}) reads the padding layer \"{}\". Only a conv or pool "
                       "layer can, and both must have one bottom.",
                       reader->layer().name(), type, padding.layer().name()));
  }
  reader->mutable_layer()->set_pad(padding.layer().pad());
  reader->set_bottom(0, padding.bottom(0));
}

}  // namespace

bool NetNeedsV0ToV1Upgrade(const NetParameter& net) {
  return std::any_of(net.layers().begin(), net.layers().end(),
                     [](const V1LayerParameter& layer) { return layer.has_layer(); });
}

bool UpgradeV0Layers(NetParameter* net) {
  if (!NetNeedsV0ToV1Upgrade(*net)) {
    return true;
  }
  FoldV0PaddingLayers(net);
  bool complete = true;
  for (V1LayerParameter& layer : *net->mutable_layers()) {
    if (layer.has_layer()) {
      const V1LayerParameter old = std::move(layer);
      complete = UpgradeV0LayerParameter(old, &layer) && complete;
    }
  }
  return complete;
}

void FoldV0PaddingLayers(NetParameter* net) {
  google::protobuf::RepeatedPtrField<V1LayerParameter> layers;
  layers.Swap(net->mutable_layers());
  std::map<std::string, const V1LayerParameter*> padding_by_top;
  for (V1LayerParameter& layer : layers) {
    for (int i = 0; i < layer.bottom_size(); ++i) {
      if (const V1LayerParameter* padding = padding_by_top[layer.bottom(i)]) {
        TakePadding(*padding, &layer);
      }
    }
    const bool pads = layer.layer().type() == "padding";
    for (const std::string& top : layer.top()) {
      padding_by_top[top] = pads ? &layer : nullptr;
    }
    if (!pads) {
      net->add_layers()->Swap(&layer);
    }
  }
}

bool UpgradeV0LayerParameter(const V1LayerParameter& old, V1LayerParameter* layer) {
  const V0LayerParameter& options = old.layer();
  layer->Clear();
  *layer->mutable_bottom() = old.bottom();
  *layer->mutable_top() = old.top();
  *layer->mutable_blobs() = options.blobs();
  *layer->mutable_blobs_lr() = options.blobs_lr();
  *layer->mutable_weight_decay() = options.weight_decay();
  if (old.has_source_location()) {
    *layer->mutable_source_location() = old.source_location();
  }
  if (options.has_name()) {
    layer->set_name(options.name());
  }
  if (!options.has_type()) {
    return CopyOptions(options, {V1LayerParameter::NONE}, layer);
  }
  const V0Type& type = FindV0Type(options.type(), old.source_location());
  layer->set_type(type.type);
  return CopyOptions(options, type, layer);
}

V1LayerParameter::LayerType UpgradeV0LayerType(const std::string& type) {
  return FindV0Type(type, {}).type;
}

}  // namespace caffe
