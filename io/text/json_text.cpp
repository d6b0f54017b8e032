#include "io/text/json_text.hpp"

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/file.hpp"

namespace caffe {

std::string ReadJsonText(const std::string& path) {
  std::string text = ReadText(path);
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += letter == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      ++depth;
      DOPPIO_REQUIRE(depth <= kDeepestNesting, "{}: its lists and objects nest more than {} deep.",
                     path, kDeepestNesting);
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return text;
}

}  // namespace caffe
