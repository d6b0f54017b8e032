#include "io/text/respelling.hpp"

#include <cctype>
#include <map>
#include <vector>

#include "base/text.hpp"
#include "io/text/written_fields.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

// One that is nearly Caffe's own is taken for a typing error, which the parser reports.
bool IsForksV1Type(const WrittenField& written) {
  if (written.owner != V1LayerParameter::descriptor() || written.name != "type" ||
      written.is_given_before || std::isalpha(written.value[0] & 0xFF) == 0) {
    return false;
  }
  const google::protobuf::EnumDescriptor& known = *written.field->enum_type();
  const std::string type(written.value);
  if (known.FindValueByName(type) != nullptr) {
    return false;
  }
  std::vector<std::string> names;
  names.reserve(known.value_count());
  for (int i = 0; i < known.value_count(); ++i) {
    names.push_back(known.value(i)->name());
  }
  return DidYouMean(type, names, Likeness::kOneSlip).empty();
}

}  // namespace

std::string Respelled(const std::string& text, const google::protobuf::Descriptor& type) {
  std::map<size_t, std::string> insertions;
  ForEachWrittenField(text, type, [&](const WrittenField& written) {
    if (written.field == nullptr) {
      return;
    }
    const bool is_forks_type = IsForksV1Type(written);
    if (is_forks_type) {
      const size_t value = written.value.data() - text.data();
      insertions[value] += "\"";
      insertions[value + written.value.size()] += "\"";
    }
    if (is_forks_type || written.field->containing_type() != written.owner) {
      insertions[written.begin] += "newer { ";
      insertions[written.end] += " }";
    }
    if (written.field->is_extension() && written.name[0] != '[') {
      // Each block of a list has the place of the one name.
      const size_t end_of_name = written.begin + written.name.size();
      if (insertions.emplace(end_of_name, "]").second) {
        insertions[written.begin] += "[caffe.";
      }
    }
  });
  std::string respelled;
  size_t copied = 0;
  for (const auto& [offset, insertion] : insertions) {
    respelled.append(text, copied, offset - copied).append(insertion);
    copied = offset;
  }
  return respelled.append(text, copied);
}

}  // namespace caffe
