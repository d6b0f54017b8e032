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
  return DidYouMean(type, names, NameSimilarity::kOneTypo).empty();
}

// A pooling_param may give these for each axis, as a convolution_param does. But programs set and
// read them as single numbers, so the schema has their lists under the plural names.
class PoolingLists {
 public:
  void Visit(const WrittenField& written, std::map<size_t, std::string>* insertions) {
    const std::string& name = written.name;
    if (written.owner != PoolingParameter::descriptor()) {
      firsts_.clear();  // The block has ended.
    } else if (name == "kernel_size" || name == "stride" || name == "pad") {
      const size_t end_of_name = written.begin + name.size();
      const size_t first = firsts_.emplace(name, end_of_name).first->second;
      if (first != end_of_name || written.value.substr(0, 1) == "[") {
        (*insertions)[first] = "s";
        (*insertions)[end_of_name] = "s";
      }
    }
  }

 private:
  std::map<std::string, size_t> firsts_;  // Where each name first ends in the present block.
};

}  // namespace

std::string Respelled(const std::string& text, const google::protobuf::Descriptor& type) {
  std::map<size_t, std::string> insertions;
  PoolingLists pooling_lists;
  ForEachWrittenField(text, type, [&](const WrittenField& written) {
    if (written.field == nullptr) {
      return;
    }
    pooling_lists.Visit(written, &insertions);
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
