#include "framework/graph/filter.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/graph/describe.hpp"

namespace caffe {

bool Meets(const NetState& state, const NetStateRule& rule) {
  const auto in_stage = [&](const std::string& stage) {
    return std::count(state.stage().begin(), state.stage().end(), stage) > 0;
  };
  return (!rule.has_phase() || rule.phase() == state.phase()) &&
         (!rule.has_min_level() || state.level() >= rule.min_level()) &&
         (!rule.has_max_level() || state.level() <= rule.max_level()) &&
         std::all_of(rule.stage().begin(), rule.stage().end(), in_stage) &&
         std::none_of(rule.not_stage().begin(), rule.not_stage().end(), in_stage);
}

NetParameter FilterByState(NetParameter net) {
  const auto any_met = [&](const auto& rules) {
    return std::any_of(rules.begin(), rules.end(),
                       [&](const NetStateRule& rule) { return Meets(net.state(), rule); });
  };
  auto layers = std::move(*net.mutable_layer());
  net.clear_layer();
  for (LayerParameter& layer : layers) {
    DOPPIO_REQUIRE(layer.include().empty() || layer.exclude().empty(),
                   "{}: it has both include and exclude rules. Use one kind.", Describe(layer));
    if (layer.include().empty() ? !any_met(layer.exclude()) : any_met(layer.include())) {
      *net.add_layer() = std::move(layer);
    }
  }
  return net;
}

}  // namespace caffe
