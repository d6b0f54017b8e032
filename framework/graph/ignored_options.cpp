#include "framework/graph/ignored_options.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include <fmt/format.h>
#include <strings.h>

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr std::string_view kBlockSuffix = "_param";

// The types that read a block, other than the one that it is named after.
const std::map<std::string, std::set<std::string>>& OtherReaders() {
  static const std::map<std::string, std::set<std::string>> kReaders = {
      {"convolution_param",
       {"ConvolutionDepthwise", "Deconvolution", "DepthwiseConvolution", "Im2col"}},
      {"data_param", {"AnnotatedData"}},
      {"loss_param",
       {"InfogainLoss", "MultiBoxLoss", "SigmoidCrossEntropyLoss", "SoftmaxWithLoss"}},
      {"norm_param", {"Normalize"}},
      {"recurrent_param", {"LSTM", "RNN"}},
      {"softmax_param", {"SoftmaxWithLoss"}},
      {"transform_param",
       {"AnnotatedData", "Data", "HDF5Data", "ImageData", "Input", "MemoryData", "WindowData"}},
  };
  return kReaders;
}

bool IsBlock(const std::string& field) {
  return field.size() > kBlockSuffix.size() &&
         field.substr(field.size() - kBlockSuffix.size()) == kBlockSuffix;
}

// As "inner_product_param" is after InnerProduct.
bool IsNamedAfter(const std::string& block, const std::string& type) {
  std::string stem = block.substr(0, block.size() - kBlockSuffix.size());
  stem.erase(std::remove(stem.begin(), stem.end(), '_'), stem.end());
  return strcasecmp(stem.c_str(), type.c_str()) == 0;
}

// The upgrade moves these to transform_param only out of an old `layers` block.
bool IsOldTransformation(const std::string& block, const std::string& option) {
  const bool of_source =
      block == "data_param" || block == "image_data_param" || block == "window_data_param";
  return of_source && (option == "mean_file" || option == "crop_size" || option == "mirror" ||
                       (option == "scale" && block != "window_data_param"));
}

std::vector<const FieldDescriptor*> FieldsSetIn(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// " Put ignore_label in accuracy_param.", if a block that `type` reads has such an option.
std::string BetterHomeOf(const std::string& option, const std::string& type) {
  const google::protobuf::Descriptor* const schema = LayerParameter::descriptor();
  for (int i = 0; i < schema->field_count(); ++i) {
    const FieldDescriptor* const home = schema->field(i);
    if (ReadsBlock(type, home->name()) &&
        home->message_type()->FindFieldByName(option) != nullptr) {
      return fmt::format(" Put {} in {}.", option, home->name());
    }
  }
  return "";
}

}  // namespace

bool ReadsBlock(const std::string& type, const std::string& block) {
  const auto others = OtherReaders().find(block);
  return (IsBlock(block) && IsNamedAfter(block, type)) ||
         (others != OtherReaders().end() && others->second.count(type) > 0);
}

std::vector<std::string> IgnoredOptions(const LayerParameter& layer) {
  std::vector<std::string> messages;
  for (const FieldDescriptor* field : FieldsSetIn(layer)) {
    const std::string& block = field->name();
    if (!IsBlock(block)) {
      continue;
    }
    for (const FieldDescriptor* option :
         FieldsSetIn(LayerParameter::GetReflection()->GetMessage(layer, field))) {
      const std::string& name = option->name();
      // Every layer that loads ahead takes `prefetch` from data_param.
      if (!ReadsBlock(layer.type(), block) && name != "prefetch") {
        messages.push_back(
            fmt::format("its {} is ignored.{}", block, BetterHomeOf(name, layer.type())));
        break;
      }
      if (IsOldTransformation(block, name)) {
        messages.push_back(
            fmt::format("the {} in its {} is ignored. Put it in transform_param.", name, block));
      }
    }
  }
  if (layer.type() == "ImageData" && layer.transform_param().force_gray() &&
      layer.image_data_param().is_color()) {
    messages.emplace_back("its force_gray is ignored. Put is_color: false in image_data_param.");
  }
  return messages;
}

}  // namespace caffe
