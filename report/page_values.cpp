#include "report/page_values.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <fmt/format.h>

namespace caffe {

std::string DataUrl(const char* type, const std::string& bytes) {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = fmt::format("data:{};base64,", type);
  for (size_t first = 0; first < bytes.size(); first += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - first);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) {
      group |= static_cast<uint8_t>(bytes[first + i]) << (16 - 8 * i);
    }
    for (size_t i = 0; i < 4; ++i) {
      url += i <= count ? kDigits[(group >> (18 - 6 * i)) % 64] : '=';
    }
  }
  return url;
}

double Rounded(double value) { return std::strtod(fmt::format("{:.6g}", value).c_str(), nullptr); }

}  // namespace caffe
