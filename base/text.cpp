#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include <fmt/format.h>

namespace caffe {
namespace {

// In lower case, with no underscores.
std::string Simplified(const std::string& name) {
  std::string simple;
  for (const unsigned char letter : name) {
    if (letter != '_') {
      simple += static_cast<char>(std::tolower(letter));
    }
  }
  return simple;
}

// How many letters must be added, dropped, changed or swapped with the next to turn `typed` into
// `name`. Dropping, changing or moving a digit of `typed` counts as `digit_cost`.
size_t EditDistance(const std::string& typed, const std::string& name, size_t digit_cost) {
  const auto cost = [&](size_t i) { return typed[i] >= '0' && typed[i] <= '9' ? digit_cost : 1; };
  std::vector<size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> last = row;
  std::vector<size_t> before_last = row;
  for (size_t i = 0; i < typed.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = last[0] + cost(i);
    for (size_t j = 0; j < name.size(); ++j) {
      const size_t changed = last[j] + (typed[i] == name[j] ? 0 : cost(i));
      row[j + 1] = std::min({changed, row[j] + 1, last[j + 1] + cost(i)});
      if (i > 0 && j > 0 && typed[i] == name[j - 1] && typed[i - 1] == name[j]) {
        row[j + 1] = std::min(row[j + 1], before_last[j - 1] + std::max(cost(i - 1), cost(i)));
      }
    }
  }
  return row.back();
}

}  // namespace

std::string ByteSize(size_t bytes) {
  static constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024; size /= 1024) {
    ++unit;
  }
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string Counted(size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string ForTerminal(const std::string& text, const std::string& spared) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto code = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(text[i + 1]);
    if (code == 0xC2 && 0x80 <= next && next < 0xA0) {  // The second set of codes, in UTF-8.
      shown += fmt::format("\\x{:02X}", next);
      ++i;
    } else if ((code < ' ' || code == 0x7F) && spared.find(text[i]) == std::string::npos) {
      shown += fmt::format("\\x{:02X}", code);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string DidYouMean(const std::string& typed, const std::vector<std::string>& candidates,
                       NameSimilarity likeness) {
  const bool strict = likeness == NameSimilarity::kOneTypo;
  const std::string simple = Simplified(typed);
  const std::string* nearest = nullptr;
  size_t shortest = (strict ? 1 : std::max<size_t>(2, typed.size() / 3)) + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = EditDistance(simple, Simplified(candidate), strict ? 2 : 1);
    if (distance < shortest && distance < typed.size()) {
      shortest = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format(" Did you mean \"{}\"?", ForTerminal(*nearest));
}

}  // namespace caffe
