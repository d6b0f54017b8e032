#include "models/finetuned_folder.hpp"

#include <filesystem>

#include "base/check.hpp"

namespace caffe {

std::optional<FinetunedFolder> AsFinetunedFolder(const std::string& path,
                                                 const std::string& weights) {
  const std::filesystem::path folder = path;
  const FinetunedFolder files = {folder / kNetFile, folder / kDeployFile,
                                 weights.empty() ? (folder / kBestWeightsFile).string() : weights};
  std::error_code ignored;
  if (path.empty() || !std::filesystem::exists(files.deploy_net, ignored)) {
    return std::nullopt;
  }
  DOPPIO_REQUIRE(!weights.empty() || std::filesystem::exists(files.weights, ignored),
                 "{}: this folder has a deploy.prototxt, but no best.caffemodel. Name the weights, "
                 "or if `doppio finetune` was stopped, let it finish.",
                 path);
  return files;
}

}  // namespace caffe
