#include "models/families/sentence_modules.hpp"

#include <filesystem>

#include "models/config.hpp"
#include "models/families/modules.hpp"
#include "models/families/operators.hpp"
#include "models/families/tokens.hpp"

namespace caffe::families {
namespace {

std::string ModulesFile(const std::filesystem::path& folder) { return folder / "modules.json"; }

std::filesystem::path FolderOfModule(const Config& module, const std::filesystem::path& folder) {
  const auto path = std::filesystem::path(module.Get<std::string>("path")).lexically_normal();
  DOPPIO_REQUIRE(path.is_relative() && (path.empty() || *path.begin() != ".."),
                 "{}: the path {:?} must be in the model's folder.", module.place(), path.string());
  return folder / path;
}

builder::AnyLayer OfUnitNorm(int power) {
  return Operator("LpNormalization", {Attribute("axis", 1), Attribute("p", power)});
}

// Whether it takes the mean of the tokens, rather than the first.
bool PoolsByMean(const Config& pooling) {
  if (pooling.Has("pooling_mode")) {
    const nlohmann::json& mode = pooling.values().at("pooling_mode");
    if (mode != "mean" && mode != "cls") {
      pooling.Refuse("pooling_mode");
    }
    return mode == "mean";
  }
  const bool by_mean = !pooling.Get("pooling_mode_cls_token", false);
  pooling.RequireOnly("pooling_mode_mean_tokens", by_mean);
  for (const char* other : {"pooling_mode_max_tokens", "pooling_mode_mean_sqrt_len_tokens",
                            "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"}) {
    pooling.RequireOnly(other, false);
  }
  return by_mean;
}

builder::Graph MeanOfUnmaskedTokens(const std::string& name) {
  constexpr int kOnnxFloat = 1;
  const builder::Graph shares =
      builder::From("attention_mask")
      << Operator("Cast", {Attribute("to", kOnnxFloat)}).Named("pooling.mask")
      << OfUnitNorm(1).Named("pooling.shares") << builder::Reshape({0, 1, -1}).Named("pooling.row");
  return Operator("MatMul").Of({shares, builder::Identity()}).Named("pooling.mean")
         << builder::Flatten().Named(name);
}

}  // namespace

bool HasSentenceModules(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::exists(ModulesFile(folder), ignored);
}

builder::Graph SentenceEmbedding(const std::string& folder) {
  const std::string path = ModulesFile(folder);
  const nlohmann::json modules = ReadJson(path);
  DOPPIO_REQUIRE(modules.is_array() && modules.size() >= 2,
                 "{}: this must list a Transformer and a Pooling module.", path);
  const std::vector<std::string> implemented = {"Transformer", "Pooling", "Normalize"};
  for (size_t i = 0; i < modules.size(); ++i) {
    const Config module(modules[i], path);
    const auto type = module.Get<std::string>("type");
    if (i >= implemented.size() || type.substr(type.rfind('.') + 1) != implemented[i]) {
      module.Refuse("type");
    }
  }
  const bool normalizes = modules.size() == implemented.size();
  const std::string pooled = normalizes ? "pooling" : "sentence_embedding";
  const Config pooling = Config::Read(FolderOfModule({modules[1], path}, folder) / "config.json");
  builder::Graph graph =
      PoolsByMean(pooling) ? MeanOfUnmaskedTokens(pooled) : ClassToken().Named(pooled);
  if (normalizes) {
    graph << OfUnitNorm(2).Named("sentence_embedding");
  }
  return graph;
}

}  // namespace caffe::families
