#include "finetune/segmentation/folder_names.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

#include "io/text/lines.hpp"

namespace caffe::segmentation {
namespace {

// The likeliest first.
constexpr std::string_view kImageWords =
    "images image imgs img jpegimages photos photo images frames inputs input";
constexpr std::string_view kMaskWords =
    "masks mask segmentationclass segmentationclasspng segmentations segmentation segs seg labels "
    "label annotations annotation annot ann gt groundtruth trimaps targets target";
// Beside those, in the names of files: "a.jpg.png", "a_sat.jpg", "a_L.png".
constexpr std::string_view kAffixes = "jpg jpeg png tif tiff bmp sat l m";

std::vector<std::string> LowerCaseWords(std::string name) {
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  const std::vector<std::string_view> words = SplitWords(name, "_-./");
  return {words.begin(), words.end()};
}

std::optional<int> PlaceIn(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = SplitWords(list);
  const auto found = std::find(words.begin(), words.end(), word);
  return found != words.end() ? std::optional<int>(found - words.begin()) : std::nullopt;
}

}  // namespace

std::optional<FolderMeaning> MeaningOfFolder(const std::string& name) {
  FolderMeaning meaning;
  for (const std::string& word : LowerCaseWords(name == "ground_truth" ? "gt" : name)) {
    if (const Part part = PartNamed(word); part != Part::kUnspecified) {
      meaning.part = part;
    } else if (const std::optional<int> of_masks = PlaceIn(kMaskWords, word)) {
      meaning = {Content::kMasks, meaning.part, *of_masks};
    } else if (const std::optional<int> of_images = PlaceIn(kImageWords, word)) {
      meaning = {meaning.content.value_or(Content::kImages), meaning.part, *of_images};
    } else if (word != "dir") {
      return std::nullopt;
    }
  }
  return meaning;
}

std::string SharedNameOf(const std::string& stem) {
  std::string shared;
  for (const std::string& word : LowerCaseWords(stem)) {
    // "mask001" has a word and a number.
    const size_t digits = std::min(word.find_first_of("0123456789"), word.size());
    const std::string_view letters = std::string_view(word).substr(0, digits);
    const bool tells_content =
        PlaceIn(kImageWords, letters) || PlaceIn(kMaskWords, letters) || PlaceIn(kAffixes, word);
    const std::string kept = tells_content ? word.substr(digits) : word;
    shared += kept.empty() ? "" : kept + " ";
  }
  return shared;
}

}  // namespace caffe::segmentation
