#include "framework/definition/filter.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"

namespace caffe {
namespace {

// `phase TEST and stage "deploy"`.
std::string RuleInWords(const NetStateRule& rule) {
  std::vector<std::string> terms;
  if (rule.has_phase()) {
    terms.push_back("phase " + Phase_Name(rule.phase()));
  }
  for (const std::string& stage : rule.stage()) {
    terms.push_back(fmt::format("stage \"{}\"", stage));
  }
  for (const std::string& stage : rule.not_stage()) {
    terms.push_back(fmt::format("no stage \"{}\"", stage));
  }
  if (rule.has_min_level()) {
    terms.push_back(fmt::format("a level of at least {}", rule.min_level()));
  }
  if (rule.has_max_level()) {
    terms.push_back(fmt::format("a level of at most {}", rule.max_level()));
  }
  return terms.empty() ? "any state" : fmt::format("{}", fmt::join(terms, " and "));
}

// A sentence on when the layer, which has rules, is in the net.
std::string WhenIncluded(const LayerParameter& layer) {
  const bool includes = !layer.include().empty();
  std::vector<std::string> cases;
  for (const NetStateRule& rule : includes ? layer.include() : layer.exclude()) {
    cases.push_back(RuleInWords(rule));
  }
  return fmt::format("Layer \"{}\" makes it, {} with {}.", layer.name(),
                     includes ? "but only" : "but not", fmt::join(cases, ", or with "));
}

void RequireMakersIncluded(const NetParameter& net) {
  std::set<std::string> made;
  std::map<std::string, std::vector<std::string>> left_out;
  for (const LayerParameter& layer : net.layer()) {
    if (!IsIncluded(layer, net.state())) {
      for (const std::string& top : layer.top()) {
        left_out[top].push_back(WhenIncluded(layer));
      }
      continue;
    }
    for (const std::string& bottom : layer.bottom()) {
      DOPPIO_REQUIRE(made.count(bottom) > 0 || left_out.count(bottom) == 0,
                     "{}: no earlier layer of the {} phase makes its bottom \"{}\". {}",
                     Describe(layer), Phase_Name(net.state().phase()), bottom,
                     fmt::join(left_out[bottom], " "));
    }
    made.insert(layer.top().begin(), layer.top().end());
  }
}

}  // namespace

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

bool IsIncluded(const LayerParameter& layer, const NetState& state) {
  DOPPIO_REQUIRE(layer.include().empty() || layer.exclude().empty(),
                 "{}: it has both include and exclude rules. Use one kind.", Describe(layer));
  const auto any_met = [&](const auto& rules) {
    return std::any_of(rules.begin(), rules.end(),
                       [&](const NetStateRule& rule) { return Meets(state, rule); });
  };
  return layer.include().empty() ? !any_met(layer.exclude()) : any_met(layer.include());
}

NetParameter FilterByState(NetParameter net) {
  RequireMakersIncluded(net);
  auto layers = std::move(*net.mutable_layer());
  net.clear_layer();
  for (LayerParameter& layer : layers) {
    if (IsIncluded(layer, net.state())) {
      *net.add_layer() = std::move(layer);
    }
  }
  return net;
}

std::vector<std::string> StagesNamedIn(const NetParameter& net) {
  std::set<std::string> stages;
  for (const LayerParameter& layer : net.layer()) {
    for (const auto* rules : {&layer.include(), &layer.exclude()}) {
      for (const NetStateRule& rule : *rules) {
        stages.insert(rule.stage().begin(), rule.stage().end());
        stages.insert(rule.not_stage().begin(), rule.not_stage().end());
      }
    }
  }
  return {stages.begin(), stages.end()};
}

}  // namespace caffe
