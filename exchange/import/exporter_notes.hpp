// What PyTorch's default exporter records in a model's metadata.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <google/protobuf/reflection.h>
#include <google/protobuf/unknown_field_set.h>

#include "exchange/import/model.hpp"
#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// The messages in a repeated field that the system's version of ONNX's schema may not have yet.
template <typename Message>
std::vector<Message> NewerField(const google::protobuf::Message& owner, int number) {
  const google::protobuf::Reflection& access = *owner.GetReflection();
  if (const auto* known = owner.GetDescriptor()->FindFieldByNumber(number)) {
    const auto values = access.GetRepeatedFieldRef<Message>(owner, known);
    return {values.begin(), values.end()};
  }
  const google::protobuf::UnknownFieldSet& fields = access.GetUnknownFields(owner);
  std::vector<Message> messages;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    Message message;
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED &&
        message.ParseFromString(field.length_delimited())) {
      messages.push_back(std::move(message));
    }
  }
  return messages;
}

// The path of the module that a node is from, such as "encoder.layer.0.attention", or "".
std::string ModuleOf(const onnx::NodeProto& node);

// Sets `was_parameter` and `made_from` for the constants that the graph has notes on.
void NoteParameters(const onnx::GraphProto& graph, std::map<Name, Constant>* constants);

}  // namespace caffe::from_onnx
