#include "framework/net/support.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/registry.hpp"
#include "io/text/forks.hpp"

namespace caffe {
namespace {

struct Trouble {
  string cause;
  string first_place;
  size_t other_layers;
};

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

}  // namespace

template <typename Dtype>
vector<string> UnsupportedParts(const NetParameter& net) {
  vector<Trouble> troubles;
  for (const LayerParameter& layer : net.layer()) {
    for (const string& cause : CausesOfTrouble<Dtype>(layer)) {
      const auto same = std::find_if(troubles.begin(), troubles.end(),
                                     [&](const Trouble& known) { return known.cause == cause; });
      if (same == troubles.end()) {
        troubles.push_back({cause, Describe(layer), 0});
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

void RequireNoProblems(const vector<string>& problems) {
  DOPPIO_REQUIRE(problems.size() <= 1, "the net cannot be built, for {} reasons:\n  {}",
                 problems.size(), fmt::join(problems, "\n  "));
  DOPPIO_REQUIRE(problems.empty(), "{}", problems[0]);
}

template vector<string> UnsupportedParts<float>(const NetParameter&);
template vector<string> UnsupportedParts<double>(const NetParameter&);

}  // namespace caffe
