#include "models/pretrained.hpp"

#include <filesystem>

#include "base/check.hpp"
#include "models/finetuned_folder.hpp"
#include "models/hub.hpp"
#include "models/hub_folder.hpp"
#include "models/net_files.hpp"

namespace caffe {

std::unique_ptr<Pretrained> ReadPretrained(const std::string& source, const std::string& weights) {
  namespace fs = std::filesystem;
  if (const auto finetuned = AsFinetunedFolder(source, weights)) {
    return ReadNetFiles(finetuned->deploy_net, finetuned->weights);
  }
  std::error_code ignored;
  const bool is_name = IsHubName(source);
  if (!is_name && !fs::is_directory(source, ignored)) {
    const std::string slip = DidYouMeanPath(source);
    DOPPIO_REQUIRE(fs::exists(source, ignored), "{}: there is no such file or folder.{}", source,
                   slip.empty() ? " A model on huggingface.co is named OWNER/MODEL." : slip);
    return ReadNetFiles(source, weights);
  }
  DOPPIO_REQUIRE(is_name || fs::exists(fs::path(source) / "config.json", ignored),
                 "{}: this folder has neither a config.json, as a model from huggingface.co has, "
                 "nor the deploy.prototxt that `doppio finetune` writes.",
                 source);
  DOPPIO_REQUIRE(weights.empty(), "{} comes with its own weights, so it has no use for {}.", source,
                 weights);
  return ReadHubFolder(is_name ? FetchFromHub(source) : source);
}

}  // namespace caffe
