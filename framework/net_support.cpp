#include "framework/net_support.hpp"

#include <algorithm>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/graph/describe.hpp"
#include "framework/graph/ignored_options.hpp"
#include "framework/registry.hpp"
#include "io/forks.hpp"

namespace caffe {
namespace {

struct Trouble {
  string cause;
  string first_place;
  size_t other_layers;
};

// A message for each cause that `causes_of` finds, at the first layer that has it.
vector<string> MessagesByCause(const vector<const LayerParameter*>& layers,
                               vector<string> (*causes_of)(const LayerParameter&)) {
  vector<Trouble> troubles;
  for (const LayerParameter* layer : layers) {
    for (const string& cause : causes_of(*layer)) {
      const auto same = std::find_if(troubles.begin(), troubles.end(),
                                     [&](const Trouble& known) { return known.cause == cause; });
      if (same == troubles.end()) {
        troubles.push_back({cause, Describe(*layer), 0});
      } else {
        ++same->other_layers;
      }
    }
  }
  vector<string> messages;
  messages.reserve(troubles.size());
  for (const auto& [cause, place, others] : troubles) {
    messages.push_back(fmt::format("{}{}: {}", place,
                                   others == 0 ? "" : ", and " + Counted(others, "other"), cause));
  }
  return messages;
}

template <typename Dtype>
vector<string> CausesOfTrouble(const LayerParameter& layer) {
  if (LayerRegistry<Dtype>::Registry().count(layer.type()) == 0) {
    try {
      LayerRegistry<Dtype>::CreateLayer(layer);
    } catch (const Error& error) {
      return {error.what()};
    }
  }
  vector<string> causes;
  for (const UnimplementedOption& option : UnimplementedOptions(layer)) {
    causes.push_back(option.cause);
  }
  return causes;
}

// A program's own layer may read any block.
vector<string> IgnoredIfBuiltIn(const LayerParameter& layer) {
  return LayerRegistry<float>::Has(layer.type(), kBuiltIn) ? IgnoredOptions(layer)
                                                           : vector<string>();
}

}  // namespace

template <typename Dtype>
vector<string> UnsupportedParts(const NetParameter& net) {
  return MessagesByCause({net.layer().pointer_begin(), net.layer().pointer_end()},
                         &CausesOfTrouble<Dtype>);
}

void WarnOfIgnoredOptions(const vector<const LayerParameter*>& layers) {
  for (const string& message : MessagesByCause(layers, &IgnoredIfBuiltIn)) {
    LOG(WARNING) << message;
  }
}

void RequireNoProblems(const vector<string>& problems) {
  DOPPIO_REQUIRE(problems.size() <= 1, "the net cannot be built, for {} reasons:\n  {}",
                 problems.size(), fmt::join(problems, "\n  "));
  DOPPIO_REQUIRE(problems.empty(), "{}", problems[0]);
}

template vector<string> UnsupportedParts<float>(const NetParameter&);
template vector<string> UnsupportedParts<double>(const NetParameter&);

}  // namespace caffe
