#include "framework/definition/describe.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/prototxt.hpp"

namespace caffe {

std::string Describe(const LayerParameter& layer) {
  const std::string place = Where(layer.source_location());
  return fmt::format("{}{}layer \"{}\" ({})", place, place.empty() ? "" : ": ",
                     ForTerminal(layer.name()), ForTerminal(layer.type()));
}

}  // namespace caffe
