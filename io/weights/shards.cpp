#include "io/weights/shards.hpp"

#include <algorithm>
#include <filesystem>

#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/weights/safetensors.hpp"

namespace caffe {
namespace {

// The name of each array, by the name of its shard.
std::multimap<std::string, std::string> ListingIn(const std::string& text) {
  const auto index = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto weight_map = index.find("weight_map");
  DOPPIO_REQUIRE(weight_map != index.end() && weight_map->is_object(),
                 "this is not an index of shards, which is JSON with a \"weight_map\".");
  std::multimap<std::string, std::string> listing;
  for (const auto& item : weight_map->items()) {
    const std::string shard = item.value().is_string() ? item.value().get<std::string>() : "";
    const std::filesystem::path path = std::filesystem::path(shard).lexically_normal();
    DOPPIO_REQUIRE(!path.empty() && path.is_relative() && *path.begin() != "..",
                   "the shard of {:?} must be a file in the index's folder.", item.key());
    listing.emplace(shard, item.key());
  }
  return listing;
}

Shards ReadIndexed(const std::filesystem::path& index) {
  Shards shards = {{}, {index}};
  const std::string text = ReadText(index);
  At(index.string(), [&] {
    const auto listing = ListingIn(text);
    for (auto entry = listing.begin(); entry != listing.end();) {
      const std::string path = index.parent_path() / entry->first;
      std::map<std::string, Tensor> arrays = ReadSafetensors(path);
      for (const auto end = listing.upper_bound(entry->first); entry != end; ++entry) {
        DOPPIO_REQUIRE(arrays.count(entry->second) > 0,
                       "{} lacks the array {:?}. Fetch the index and its shards again.", path,
                       entry->second);
        shards.arrays[entry->second] = arrays[entry->second];
      }
      shards.arrays.merge(arrays);
      shards.files.push_back(path);
    }
  });
  return shards;
}

// The index in a folder, or else its .safetensors file. Any other path stays as it is.
std::filesystem::path ModelIn(const std::string& folder) {
  for (const char* pattern : {"*.safetensors.index.json", "*.safetensors"}) {
    std::vector<std::string> found;
    std::error_code is_no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(folder, is_no_folder)) {
      if (fnmatch(pattern, entry.path().filename().c_str(), FNM_PERIOD) == 0) {
        found.push_back(entry.path());
      }
    }
    std::sort(found.begin(), found.end());
    DOPPIO_REQUIRE(found.size() <= 1, "{}: this folder holds {}. Name those to load, with commas.",
                   folder, fmt::join(found, ", "));
    if (!found.empty()) {
      const std::string name = std::filesystem::path(found[0]).filename();
      DOPPIO_REQUIRE(fnmatch("*-of-[0-9]*.safetensors", name.c_str(), 0) != 0 ||
                         fnmatch("*-of-00001.safetensors", name.c_str(), 0) == 0,
                     "{} is one of several shards, and its folder lacks the others. Fetch them, or "
                     "name this file to load it alone.",
                     found[0]);
      return found[0];
    }
  }
  return folder;
}

}  // namespace

Shards ReadShards(const std::string& path) {
  const std::filesystem::path model = ModelIn(path);
  if (IsSafetensors(model)) {
    return {ReadSafetensors(model), {model}};
  }
  const bool is_index = model.extension() == ".json" && KindOfFile(model) == FileKind::kText;
  DOPPIO_REQUIRE(is_index || model == path, "{}: the file is cut short, or is not safetensors.",
                 model.string());
  return is_index ? ReadIndexed(model) : Shards();
}

}  // namespace caffe
