#include "report/printable.hpp"

#include <algorithm>

#include <boost/nowide/convert.hpp>

namespace caffe {

std::string Printable(const std::string& text) {
  std::wstring letters = boost::nowide::widen(text);
  const auto is_unprintable = [](wchar_t letter) {
    return letter < L' ' || letter == 0x7F || letter == 0xFFFE || letter == 0xFFFF;
  };
  std::replace_if(letters.begin(), letters.end(), is_unprintable, L'\uFFFD');
  return boost::nowide::narrow(letters);
}

}  // namespace caffe
