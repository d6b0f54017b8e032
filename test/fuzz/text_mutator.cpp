#include "test/fuzz/text_mutator.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <string_view>

namespace caffe {
namespace {

struct TextSpan {
  size_t start;
  size_t size;
};

// The first run of `letters` that ends after `position`. It is empty if there is none.
TextSpan RunOf(std::string_view letters, const std::string& text, size_t position) {
  const size_t inside = std::min(text.find_first_of(letters, position), text.size());
  const size_t start = inside == 0 ? 0 : text.find_last_not_of(letters, inside - 1) + 1;
  return {start, std::min(text.find_first_not_of(letters, inside), text.size()) - start};
}

TextSpan LineAt(const std::string& text, size_t position) {
  const size_t start = text.rfind('\n', position) + 1;
  return {start, std::min(text.find('\n', start), text.size()) - start};
}

}  // namespace

std::string WithChangedText(std::string text, unsigned seed) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  static constexpr std::array kValues = {
      "0",    "1",     "2",    "3",     "-1",         "0.5",        "255",         "256",
      "1e39", "1e-40", "nan",  "65535", "16777216",   "2147483647", "-2147483648", "4294967296",
      "",     "null",  "true", "[]",    "[[1], [2]]", "{}",         "\"\"",        "1 1"};
  std::mt19937 random(seed);
  do {
    const auto anywhere = [&] { return random() % (text.size() + 1); };
    const auto replace = [&](TextSpan span, const std::string& other) {
      text.replace(span.start, span.size, other);
    };
    const auto copy = [&](TextSpan span) { return text.substr(span.start, span.size); };
    const TextSpan line = LineAt(text, anywhere());
    const TextSpan word = RunOf(kLetters, text, anywhere());
    const TextSpan number = RunOf(kDigits, text, anywhere());
    switch (random() % 8) {
      case 0:
        replace({line.start, line.size + 1}, "");
        break;
      case 1:
        replace({line.start, 0}, copy(LineAt(text, anywhere())) + "\n");
        break;
      case 2:
        replace(word, copy(RunOf(kLetters, text, anywhere())));
        break;
      case 3:
        replace(word, kValues[random() % kValues.size()]);
        break;
      default:
        replace(number, kValues[random() % kValues.size()]);
    }
  } while (random() % 3 == 0);
  return text;
}

}  // namespace caffe
