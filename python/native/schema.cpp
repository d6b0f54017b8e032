// The schema from which Python makes caffe_pb2. The options that plugins have added as extensions
// are plain fields in it, as they were in their forks. Both forms have the same bytes.
#include <algorithm>
#include <set>
#include <vector>

#include <google/protobuf/descriptor.pb.h>

#include "proto/caffe.pb.h"
#include "python/native/bindings.hpp"

namespace caffe::python {
namespace {

namespace pb = google::protobuf;

// Adds the messages and enums of a user's file, and of those that it imports, to `schema`.
void AddTypesOf(const pb::FileDescriptor* file, std::set<const pb::FileDescriptor*>* added,
                pb::FileDescriptorProto* schema) {
  if (!added->insert(file).second) {
    return;
  }
  for (int i = 0; i < file->dependency_count(); ++i) {
    AddTypesOf(file->dependency(i), added, schema);
  }
  pb::FileDescriptorProto own;
  file->CopyTo(&own);
  schema->mutable_message_type()->MergeFrom(own.message_type());
  schema->mutable_enum_type()->MergeFrom(own.enum_type());
}

bool IsAllInCaffePackage(const pb::FileDescriptor* file) {
  bool is_inside = file->package() == "caffe";
  for (int i = 0; i < file->dependency_count(); ++i) {
    is_inside = is_inside && IsAllInCaffePackage(file->dependency(i));
  }
  return is_inside;
}

// In the place of the message's own field of that name, if it has one.
void AddAsField(const pb::FieldDescriptor& extension, pb::DescriptorProto* message) {
  auto& fields = *message->mutable_field();
  const auto same = std::find_if(fields.begin(), fields.end(), [&](const auto& field) {
    return field.name() == extension.name();
  });
  pb::FieldDescriptorProto* const field = same != fields.end() ? &*same : fields.Add();
  field->Clear();
  extension.CopyTo(field);
  field->clear_extendee();
  message->clear_extension_range();
}

// A serialised FileDescriptorProto.
py::bytes Schema() {
  const pb::FileDescriptor* const own = NetParameter::descriptor()->file();
  pb::FileDescriptorProto schema;
  own->CopyTo(&schema);
  std::set<const pb::FileDescriptor*> added = {own};
  for (int i = 0; i < own->message_type_count(); ++i) {
    std::vector<const pb::FieldDescriptor*> extensions;
    own->pool()->FindAllExtensions(own->message_type(i), &extensions);
    for (const pb::FieldDescriptor* extension : extensions) {
      if (IsAllInCaffePackage(extension->file())) {
        AddTypesOf(extension->file(), &added, &schema);
        AddAsField(*extension, schema.mutable_message_type(i));
      }
    }
  }
  return {schema.SerializeAsString()};
}

}  // namespace

void BindSchema(py::module_& module) { module.def("schema", &Schema); }

}  // namespace caffe::python
