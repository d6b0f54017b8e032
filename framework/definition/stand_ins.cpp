#include "framework/definition/stand_ins.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>
#include <vector>

#include <yaml-cpp/yaml.h>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"

namespace caffe {
namespace {

// Also where no Python runs, so that the user's layer is refused there and not replaced.
bool UserHasModule(const LayerParameter& layer) {
  const std::string& module = layer.python_param().module();
  std::vector<std::filesystem::path> folders = {
      ".", std::filesystem::path(layer.source_location().file()).parent_path()};
  const char* const variable = std::getenv("PYTHONPATH");
  std::istringstream list(variable == nullptr ? "" : variable);
  for (std::string folder; std::getline(list, folder, ':');) {
    folders.emplace_back(folder);
  }
  std::string stem = module;
  std::replace(stem.begin(), stem.end(), '.', '/');
  const auto has_module = [&](const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / (stem + ".py"), ignored);
  };
  return std::any_of(folders.begin(), folders.end(), has_module) ||
         (PythonModuleFinder() && PythonModuleFinder()(module));
}

void ReadProposalOptions(std::string text, ProposalParameter* options) {
  std::replace(text.begin(), text.end(), '(', '[');  // Python's tuples.
  std::replace(text.begin(), text.end(), ')', ']');
  const YAML::Node given = YAML::Load(text);
  if (given.IsNull()) {
    return;
  }
  for (const auto& [key, value] : given.as<std::map<std::string, YAML::Node>>()) {
    if (key == "feat_stride") {
      options->set_feat_stride(value.as<uint16_t>());
      continue;
    }
    DOPPIO_REQUIRE(key == "scales" || key == "ratios",
                   "its module cannot be found, and the built-in Proposal has no option {:?}. Put "
                   "the module on Python's path, or write a Proposal layer.",
                   key);
    const auto numbers = value.as<std::vector<float>>();
    (key == "scales" ? options->mutable_scale() : options->mutable_ratio())
        ->Assign(numbers.begin(), numbers.end());
  }
}

ProposalParameter ProposalOptions(const LayerParameter& layer, Phase phase) {
  ProposalParameter options;
  options.set_pre_nms_topn(phase == TRAIN ? 12000 : 6000);
  options.set_post_nms_topn(phase == TRAIN ? 2000 : 300);
  try {
    ReadProposalOptions(layer.python_param().param_str(), &options);
  } catch (const YAML::Exception& error) {
    Fail("param_str must be YAML, with a whole feat_stride and lists of scales and ratios: {}.",
         error.msg);
  }
  return options;
}

}  // namespace

NetParameter WithBuiltInReplacements(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.type() != "Python" || layer.python_param().module() != "rpn.proposal_layer" ||
        layer.python_param().layer() != "ProposalLayer" || UserHasModule(layer)) {
      continue;
    }
    const Phase phase = layer.has_phase() ? layer.phase() : net.state().phase();
    *layer.mutable_proposal_param() = InLayer(layer, [&] { return ProposalOptions(layer, phase); });
    layer.set_type("Proposal");
    layer.clear_python_param();
  }
  return net;
}

std::function<bool(const std::string&)>& PythonModuleFinder() {
  static std::function<bool(const std::string&)> finder;
  return finder;
}

}  // namespace caffe
