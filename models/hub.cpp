#include "models/hub.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file_kind.hpp"
#include "models/pretrained.hpp"

namespace caffe {
namespace {

HubDownloader& TheDownloader() {
  static HubDownloader downloader;
  return downloader;
}

bool IsPartOfName(const std::string& part) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !part.empty() && part[0] != '.' && part[0] != '-' &&
         std::all_of(part.begin(), part.end(), is_allowed);
}

}  // namespace

void SetHubDownloader(HubDownloader download) { TheDownloader() = std::move(download); }

const std::vector<std::string>& HubFilePatterns() {
  static const std::vector<std::string> kPatterns = {"*.json", "model*.safetensors"};
  return kPatterns;
}

bool IsHubName(const std::string& source) {
  const size_t slash = source.find('/');
  const std::string extension = ExtensionOf(source);
  for (const char* of_a_file : {".bin", ".caffemodel", ".h5", ".json", ".npz", ".onnx", ".pbtxt",
                                ".prototxt", ".pt", ".pth", ".safetensors", ".txt"}) {
    if (extension == of_a_file) {
      return false;
    }
  }
  std::error_code ignored;
  return !std::filesystem::exists(source, ignored) && slash != std::string::npos &&
         IsPartOfName(source.substr(0, slash)) && IsPartOfName(source.substr(slash + 1));
}

std::string FetchFromHub(const std::string& name) {
  DOPPIO_REQUIRE(TheDownloader(),
                 "{0}: there is no such file or folder.{3} If it is a model on huggingface.co, "
                 "download it with\n\n"
                 "    hf download {0} --include \"{1}\" --local-dir {2}\n\n"
                 "and give that folder in its place, as in --from {2}. "
                 "`pip install huggingface_hub` installs hf.",
                 name, fmt::join(HubFilePatterns(), "\" --include \""),
                 std::filesystem::path(name).filename().string(), DidYouMeanPath(name));
  try {
    return TheDownloader()(name);
  } catch (const Error& error) {
    const Error placed =
        error.At(name + " is no file or folder, so it was taken for a model on huggingface.co");
    const std::string slip = DidYouMeanPath(name);
    throw slip.empty() ? placed : placed.WithAdvice(slip.substr(1));
  }
}

std::string DidYouMeanPath(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::vector<std::string> siblings;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    siblings.push_back(folder / entry->path().filename());
  }
  return DidYouMean(path, siblings, NameSimilarity::kOneTypo);
}

}  // namespace caffe
