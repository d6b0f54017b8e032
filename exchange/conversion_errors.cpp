#include "exchange/conversion_errors.hpp"

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {

bool ConversionErrors::Try(const std::string& place, FunctionRef<void()> convert) {
  try {
    At(place, convert);
    return true;
  } catch (const Error& error) {
    lines_.emplace_back(error.what());
    return false;
  }
}

void ConversionErrors::RequireNone(const std::string& noun, const std::string& verb) const {
  DOPPIO_REQUIRE(lines_.empty(), "{} cannot be {}:\n  {}", Counted(lines_.size(), noun), verb,
                 fmt::join(lines_, "\n  "));
}

}  // namespace caffe
