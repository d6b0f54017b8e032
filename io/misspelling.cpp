#include "io/misspelling.hpp"

#include <algorithm>
#include <cctype>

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

// Whether at most one letter is added, dropped or changed, or two neighbours are swapped. A digit
// is no slip: ReLU6 is not ReLU.
bool OneSlipApart(std::string a, std::string b) {
  const auto same = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  a.erase(0, same);
  b.erase(0, same);
  while (!a.empty() && !b.empty() && a.back() == b.back()) {
    a.pop_back();
    b.pop_back();
  }
  const bool swapped = a.size() == 2 && b == std::string(a.rbegin(), a.rend());
  return (swapped || std::max(a.size(), b.size()) <= 1) &&
         a.find_first_of("0123456789") == std::string::npos;
}

}  // namespace

std::string SuggestIfMisspelt(const std::string& typed, const std::vector<std::string>& names) {
  const std::string simple = Simplified(typed);
  auto found = std::find_if(names.begin(), names.end(),
                            [&](const std::string& name) { return Simplified(name) == simple; });
  if (found == names.end()) {
    found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
      return OneSlipApart(simple, Simplified(name));
    });
  }
  return found == names.end() ? "" : " Did you mean \"" + *found + "\"?";
}

}  // namespace caffe
