// Options that a layer has, but that are written in a block where it does not look for them.
#include <algorithm>

#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"
#include "io/text/source_location.hpp"
#include "solvers/checks/problems.hpp"

namespace caffe::checks {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

vector<const FieldDescriptor*> FieldsSetIn(const Message& message) {
  vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// Only an old `layers` block has these moved to transform_param when it is read.
bool IsOldTransformation(const string& block, const string& option) {
  const bool of_source =
      block == "data_param" || block == "image_data_param" || block == "window_data_param";
  return of_source && (option == "mean_file" || option == "crop_size" || option == "mirror" ||
                       (option == "scale" && block != "window_data_param"));
}

// `engine` has no effect anywhere, and every layer that loads ahead reads data_param's `prefetch`.
bool IsRead(const string& type, const string& block, const string& option) {
  return option == "engine" || option == "prefetch" ||
         (ReadsBlock(type, block) && !IsOldTransformation(block, option));
}

// The block from which the layer reads `option`, if moving the value there would change something.
// An option that both blocks give, or that the layer does not have, is only left over.
const FieldDescriptor* HomeOf(const LayerParameter& layer, const Message& block,
                              const FieldDescriptor* option) {
  const google::protobuf::Descriptor* const schema = LayerParameter::descriptor();
  for (int i = 0; i < schema->field_count(); ++i) {
    const FieldDescriptor* const home = schema->field(i);
    if (!ReadsBlock(layer.type(), home->name()) ||
        IsOldTransformation(home->name(), option->name())) {
      continue;
    }
    if (const FieldDescriptor* const own = home->message_type()->FindFieldByName(option->name())) {
      const Message& home_block = LayerParameter::GetReflection()->GetMessage(layer, home);
      const vector<const FieldDescriptor*> given = FieldsSetIn(home_block);
      const bool is_left_over =
          std::count(given.begin(), given.end(), own) > 0 ||
          (own->has_default_value() &&
           ValueAsText(home_block, own->name(), 0) == ValueAsText(block, option->name(), 0));
      return is_left_over ? nullptr : home;
    }
  }
  return nullptr;
}

// Accuracy throws on a label that is no class, so until one occurs its result is right.
bool IgnoresNoClass(const NetView& net, const LayerView& layer) {
  if (!IsKind(layer.param, LayerKind::kClassificationMetric) || layer.bottoms.size() < 2) {
    return false;
  }
  const int64_t label = layer.param.loss_param().ignore_label();
  return label < 0 ||
         label * net.blobs[layer.bottoms[1]].count() >= net.blobs[layer.bottoms[0]].count();
}

void AddMisplacedOptions(const NetView& net, const LayerView& layer, Problems* problems) {
  const LayerParameter& param = layer.param;
  for (const FieldDescriptor* field : FieldsSetIn(param)) {
    if (!IsOptionBlock(field->name()) || field->is_extension()) {
      continue;
    }
    const Message& block = LayerParameter::GetReflection()->GetMessage(param, field);
    for (const FieldDescriptor* option : FieldsSetIn(block)) {
      if (IsRead(param.type(), field->name(), option->name()) ||
          (option->name() == "ignore_label" && IgnoresNoClass(net, layer))) {
        continue;
      }
      if (const FieldDescriptor* const home = HomeOf(param, block, option)) {
        problems->push_back(ProblemOf(layer,
                                      "the {} in its {} would be ignored. Move it to {}, or remove "
                                      "it to compute what Caffe does.",
                                      option->name(), field->name(), home->name()));
      }
    }
  }
  if (IsKind(param, LayerKind::kImageListSource) && param.transform_param().force_gray() &&
      param.image_data_param().is_color()) {
    problems->push_back(ProblemOf(layer,
                                  "its force_gray would be ignored. Put is_color: false in "
                                  "image_data_param, or remove it to read color as Caffe does."));
  }
}

}  // namespace

Problems MisplacedOptions(const Job& job) {
  Problems problems;
  for (const NetView* net : NetsOf(job)) {
    for (const LayerView& layer : net->layers) {
      if (layer.is_built_in) {  // A program's own layer may read any block.
        AddMisplacedOptions(*net, layer, &problems);
      }
    }
  }
  return problems;
}

}  // namespace caffe::checks
