#include "framework/graph/describe.hpp"

#include <fmt/format.h>

#include "io/prototxt.hpp"

namespace caffe {

std::string Describe(const LayerParameter& layer) {
  const std::string place = Where(layer.source_location());
  return fmt::format("{}{}layer \"{}\" ({})", place, place.empty() ? "" : ": ", layer.name(),
                     layer.type());
}

}  // namespace caffe
