#include "models/pretrained.hpp"

#include <filesystem>

#include "base/check.hpp"
#include "models/hub.hpp"
#include "models/hub_folder.hpp"

namespace caffe {

std::unique_ptr<Pretrained> ReadPretrained(const std::string& source, const std::string& weights) {
  std::error_code ignored;
  if (!std::filesystem::exists(source, ignored)) {
    DOPPIO_REQUIRE(IsHubName(source), "{}: there is no such file or folder.", source);
    return ReadHubFolder(FetchFromHub(source));
  }
  return ReadHubFolder(source);
}

}  // namespace caffe
