#include "framework/graph/stand_ins.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <glog/logging.h>

#include "framework/graph/describe.hpp"

namespace caffe {
namespace {

using NumbersByKey = std::map<std::string, std::vector<float>>;

// The words of YAML, JSON or a Python dictionary, without its punctuation.
std::vector<std::string> WordsOf(std::string text) {
  const auto is_punctuation = [](char c) {
    return std::string_view("{}[]()'\",:").find(c) != std::string_view::npos;
  };
  std::replace_if(text.begin(), text.end(), is_punctuation, ' ');
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    if (word[0] == '#') {
      std::getline(stream, word);
    } else if (word != "-" && word[0] != '!') {  // A list's bullet; a tag, as in !!python/tuple.
      words.push_back(word);
    }
  }
  return words;
}

// Each word that is not a number is a key, and has the numbers after it.
NumbersByKey ReadNumbers(const std::string& text) {
  NumbersByKey numbers;
  std::string key;
  for (const std::string& word : WordsOf(text)) {
    std::istringstream stream(word);
    stream.imbue(std::locale::classic());
    if (float number = 0; stream >> number && stream.eof()) {
      numbers[key].push_back(number);
    } else {
      key = word;
      numbers[key].clear();
    }
  }
  return numbers;
}

bool IsStride(const std::vector<float>& values) {
  constexpr float kLongestStride = 1 << 20;
  return values.size() == 1 && values[0] >= 1 && values[0] <= kLongestStride &&
         values[0] == std::floor(values[0]);
}

std::optional<ProposalParameter> ProposalOptions(const LayerParameter& layer, Phase phase) {
  ProposalParameter options;
  options.set_pre_nms_topn(phase == TRAIN ? 12000 : 6000);
  options.set_post_nms_topn(phase == TRAIN ? 2000 : 300);
  for (const auto& [key, values] : ReadNumbers(layer.python_param().param_str())) {
    if (key == "feat_stride" && IsStride(values)) {
      options.set_feat_stride(static_cast<uint32_t>(values[0]));
    } else if (key == "scales" && !values.empty()) {
      options.mutable_scale()->Add(values.begin(), values.end());
    } else if (key == "ratios" && !values.empty()) {
      options.mutable_ratio()->Add(values.begin(), values.end());
    } else {
      LOG(WARNING) << Describe(layer) << ": the built-in Proposal cannot stand in for it, as it "
                   << "does not understand \"" << key << "\" in param_str. It takes a whole "
                   << "feat_stride, and lists of scales and ratios.";
      return std::nullopt;
    }
  }
  return options;
}

}  // namespace

NetParameter WithStandIns(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.type() != "Python" || layer.python_param().module() != "rpn.proposal_layer" ||
        layer.python_param().layer() != "ProposalLayer") {
      continue;
    }
    const Phase phase = layer.has_phase() ? layer.phase() : net.state().phase();
    if (const std::optional<ProposalParameter> options = ProposalOptions(layer, phase)) {
      layer.set_type("Proposal");
      layer.clear_python_param();
      *layer.mutable_proposal_param() = *options;
    }
  }
  return net;
}

}  // namespace caffe
