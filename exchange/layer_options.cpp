#include "exchange/layer_options.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include <google/protobuf/text_format.h>

#include "base/check.hpp"
#include "framework/option_blocks.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// From the end, as the blocks that a family shares, such as transform_param, come first.
const FieldDescriptor* BlockOf(const std::string& type) {
  const auto& layer = *LayerParameter::descriptor();
  for (int i = layer.field_count() - 1; i >= 0; --i) {
    if (ReadsBlock(type, layer.field(i)->name())) {
      return layer.field(i);
    }
  }
  Fail("a {} layer has no options.", type);
}

// The choice of a method, half of a height and width, and a factor to enlarge by.
bool IsWorthRestating(const FieldDescriptor* field) {
  return field->enum_type() != nullptr || field->name().rfind("pad_", 0) == 0 ||
         field == UpsampleParameter::descriptor()->FindFieldByName("scale");
}

}  // namespace

bool RestatesDefault(const Message& block, const FieldDescriptor* field) {
  if (!field->has_default_value()) {
    return false;
  }
  const std::unique_ptr<Message> defaults(block.New());
  std::string given;
  std::string usual;
  google::protobuf::TextFormat::PrintFieldValueToString(block, field, -1, &given);
  google::protobuf::TextFormat::PrintFieldValueToString(*defaults, field, -1, &usual);
  return given == usual;
}

LayerParameter LayerWith(const std::string& type, const std::string& options) {
  LayerParameter layer;
  layer.set_type(type);
  if (options.empty()) {
    return layer;
  }
  const FieldDescriptor* const block_field = BlockOf(type);
  Message* const block = LayerParameter::GetReflection()->MutableMessage(&layer, block_field);
  ParsePrototxt(options, block, type + " options");
  std::vector<const FieldDescriptor*> fields;
  block->GetReflection()->ListFields(*block, &fields);
  for (const FieldDescriptor* field : fields) {
    if (RestatesDefault(*block, field) && !IsWorthRestating(field)) {
      block->GetReflection()->ClearField(block, field);
    }
  }
  if (block->ByteSizeLong() == 0) {
    LayerParameter::GetReflection()->ClearField(&layer, block_field);
  }
  return layer;
}

std::string Repeated(const std::string& field, const Shape& values) {
  std::string text;
  for (const int64_t value : values) {
    text += fmt::format(" {}: {} ", field, value);
  }
  return text;
}

std::string SpatialOption(const std::string& field, const std::string& stem, const Shape& sizes,
                          int64_t usual) {
  if (std::count(sizes.begin(), sizes.end(), sizes[0]) == sizes.rank()) {
    return sizes[0] == usual ? "" : Repeated(field, {sizes[0]});
  }
  if (sizes.rank() == 2 && !stem.empty()) {
    return fmt::format(" {0}_h: {1} {0}_w: {2} ", stem, sizes[0], sizes[1]);
  }
  return Repeated(field, sizes);
}

}  // namespace caffe
