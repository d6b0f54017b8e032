#include "exchange/import/learning.hpp"

#include <algorithm>
#include <cctype>

#include <fnmatch.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "exchange/import/tables.hpp"

namespace caffe::from_onnx {
namespace {

// How a value is read. Of several uses, the last in this list counts.
enum class Use {
  kSetting,  // Such as a bound or a quantiser's scale.
  kOperand,
  kOnInput,  // It is applied to an input of the model, as a mean of pixels is.
  kNormWeight,
  kWeight,
};

bool OnlyMovesElements(const Node& node, int input) {
  return OpOf(node) == "Concat" ||
         (input == 0 &&
          IsOneOf(OpOf(node), {"Cast", "CastLike", "Expand", "Flatten", "Reshape", "Slice",
                               "Squeeze", "Tile", "Transpose", "Unsqueeze"}));
}

Use UseBy(const Node& node, int input, const Model& model) {
  const std::string& op = OpOf(node);
  if (IsOneOf(op, {"CausalConvWithState", "Conv", "ConvTranspose", "DeformConv", "Einsum", "Gemm",
                   "MatMul", "PRelu"}) ||
      (IsOneOf(op, {"GRU", "LSTM", "RNN"}) && (input <= 3 || input == 7)) ||
      (op == "Gather" && input == 0)) {
    return Use::kWeight;
  }
  if (op.find("Normalization") != std::string::npos && (input == 1 || input == 2)) {
    return Use::kNormWeight;
  }
  if (IsOneOf(op, {"Add", "Div", "Mul", "Sub"})) {
    const auto is_other = [&](const ModelInput& x) {
      return x.name == InputOf(node, 1 - input % 2);
    };
    return std::any_of(model.inputs.begin(), model.inputs.end(), is_other) ? Use::kOnInput
                                                                           : Use::kOperand;
  }
  const bool takes_operands =
      IsOneOf(op, {"Attention", "GRU", "LSTM", "Loop", "Max", "Mean", "Min", "Pow", "RNN", "Scan",
                   "ScatterElements", "ScatterND", "Sum", "Where"});
  const bool takes_settings =
      IsOneOf(op, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Range"});
  return takes_operands || (input == 0 && !takes_settings) ? Use::kOperand : Use::kSetting;
}

// From the last node back, so that a value that is only moved has the use of what it becomes.
void NoteUses(const Graph& graph, const Model& model, std::map<Name, Use>* uses) {
  for (const Name& output : graph.output()) {
    (*uses)[output] = std::max((*uses)[output], Use::kOperand);
  }
  for (auto node = graph.node().rbegin(); node != graph.node().rend(); ++node) {
    for (const OperatorParameter::Attribute& attribute : node->operator_param().attribute()) {
      NoteUses(attribute.g(), model, uses);
    }
    for (int i = 0; i < node->input_size() && !IsOneOf(OpOf(*node), {"Shape", "Size"}); ++i) {
      const Use use =
          OnlyMovesElements(*node, i) ? (*uses)[node->output(0)] : UseBy(*node, i, model);
      // CastLike reads only the type of its second input.
      if (OpOf(*node) != "CastLike" || i == 0) {
        (*uses)[node->input(i)] = std::max((*uses)[node->input(i)], use);
      }
    }
  }
}

bool Mentions(std::string name, std::initializer_list<const char*> words) {
  std::transform(name.begin(), name.end(), name.begin(), ::tolower);
  name.erase(0, name.rfind('.') + 1);  // The modules' names say nothing of it.
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return name.find(word) != std::string::npos; });
}

// Such as "val_12".
bool IsCounted(const Name& name) {
  return name.find('.') == Name::npos && std::isdigit(static_cast<unsigned char>(name.back())) != 0;
}

bool WasLearnt(const Name& name, const Constant& constant, Use use, bool has_initializers) {
  const Tensor& value = constant.value;
  // Models keep their tables of sines as parameters too.
  if (IsTable(value) || (IsMask(value) && !constant.was_parameter.value_or(false))) {
    return false;
  }
  if (constant.was_parameter.has_value()) {
    return *constant.was_parameter;
  }
  const bool named_as_learnt =
      Mentions(name, {"alpha", "beta", "bias", "cls", "emb", "gamma", "lambda", "pos", "query",
                      "scale", "token", "weight"});
  // Some exporters write their weights as Constant nodes, but none writes both kinds.
  if ((!constant.is_initializer && has_initializers) || Mentions(name, {"freq"})) {
    return false;
  }
  if (use == Use::kWeight) {
    return true;
  }
  if (use == Use::kNormWeight) {
    return named_as_learnt || !IsUniform(value) || name.size() <= 2;
  }
  if (value.count() == 1) {
    return named_as_learnt && name.find('.') != Name::npos;
  }
  if (IsUniform(value)) {
    return named_as_learnt;
  }
  constexpr int64_t kMostColours = 4;
  return !HasOnlyWholeNumbers(value) &&
         (Mentions(name, {"token"}) || !Mentions(name, {"mask", "mean", "std"})) &&
         (named_as_learnt || use != Use::kOnInput || value.count() > kMostColours);
}

void Overrule(const std::vector<std::string>& patterns, bool trains, const Names& candidates,
              Model* model) {
  for (const std::string& pattern : patterns) {
    bool found = false;
    for (const Name& name : candidates) {
      Constant& constant = model->constants.at(name);
      if (name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
          fnmatch(pattern.c_str(), constant.made_from.c_str(), 0) == 0) {
        constant.trains = trains;
        found = true;
      }
    }
    DOPPIO_REQUIRE(found, "{}: no constant that could train is named \"{}\".{}",
                   trains ? "--train" : "--freeze", pattern, DidYouMean(pattern, candidates));
  }
}

}  // namespace

void ChooseTrainableConstants(const ImportOptions& options, Model* model, ImportReport* report) {
  std::map<Name, Use> uses;
  NoteUses(model->graph, *model, &uses);
  Names candidates;
  bool has_initializers = false;
  for (const auto& [name, constant] : model->constants) {
    if (!IsInteger(constant.value.type()) && constant.value.count() > 0 &&
        (uses[name] != Use::kSetting || constant.was_parameter.value_or(false))) {
      candidates.push_back(name);
      has_initializers = has_initializers || constant.is_initializer;
    }
  }
  for (const Name& name : candidates) {
    Constant& constant = model->constants.at(name);
    constant.trains = WasLearnt(name, constant, uses[name], has_initializers);
  }
  Overrule(options.freeze, false, candidates, model);
  Overrule(options.train, true, candidates, model);
  for (const Name& name : candidates) {
    const Constant& constant = model->constants.at(name);
    if (constant.trains) {
      report->trained.push_back(name);
    } else if (constant.value.count() > 1 || (constant.is_initializer && !IsCounted(name))) {
      report->fixed.push_back(name);
    }
  }
}

}  // namespace caffe::from_onnx
