#include "report/printable.hpp"

#include <cstdint>

#include "io/json.hpp"

namespace caffe {

std::string Printable(const std::string& text) {
  const std::string valid = Json::parse(JsonLine(text));
  std::string printable;
  for (size_t i = 0; i < valid.size(); ++i) {
    const bool noncharacter =
        valid.compare(i, 3, "\uFFFE") == 0 || valid.compare(i, 3, "\uFFFF") == 0;
    if (noncharacter || static_cast<uint8_t>(valid[i]) < ' ' || valid[i] == '\x7f') {
      printable += "\uFFFD";
      i += noncharacter ? 2 : 0;
    } else {
      printable += valid[i];
    }
  }
  return printable;
}

}  // namespace caffe
