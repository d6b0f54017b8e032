#include "finetune/layouts/image_lists.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <tuple>

#include "base/check.hpp"
#include "finetune/images.hpp"
#include "finetune/layouts/best_path.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

// The image's mask or labels may follow it.
Path ImageOnLine(std::string line) {
  std::replace(line.begin(), line.end(), '\\', '/');
  const std::vector<std::string_view> words = SplitWords(line, kCellMarks);
  const auto last = std::find_if(words.begin(), words.end() - 1, [](std::string_view word) {
    return IsNamedLikeAnImage(std::string(word));
  });
  return Path(Spanning(words[0], *last)).lexically_normal();
}

}  // namespace

std::vector<PartList> PartListsAmong(const std::vector<Path>& files) {
  std::vector<PartList> lists;
  for (const Path& file : files) {
    const std::string stem = file.stem();
    const bool is_one_word = std::all_of(
        stem.begin(), stem.end(), [](unsigned char letter) { return std::isalpha(letter) != 0; });
    if (HasExtension(file, ".txt") && is_one_word && PartNamed(stem) != Part::kUnspecified) {
      lists.push_back({file, PartNamed(stem)});
    }
  }
  return lists;
}

std::map<Path, Part> ReadPartLists(const std::vector<PartList>& lists,
                                   const std::vector<Path>& images,
                                   const std::set<Path>& labelled) {
  std::map<Path, std::vector<Path>> by_stem;
  for (const Path& image : images) {
    by_stem[image.stem()].push_back(image);
  }
  std::map<Path, Part> parts;
  for (const PartList& list : lists) {
    const std::vector<TextLine> lines = ReadLines(list.file);
    std::vector<Path> named(lines.size());
    CheckEach(lines.size(), [&](size_t i) {
      const std::string place = fmt::format("{}:{}", list.file.string(), lines[i].number);
      const Path name = ImageOnLine(lines[i].text);
      const auto found = by_stem.find(IsNamedLikeAnImage(name) ? name.stem() : name.filename());
      if (found == by_stem.end()) {
        // VOC lists its test images whether or not they are there.
        DOPPIO_REQUIRE(list.part == Part::kTest, "{}: there is no image \"{}\".", place,
                       name.string());
        return;
      }
      const auto rank = [&](const Path& image) {
        return std::tuple(CommonEnd(image.parent_path(), name.parent_path()),
                          CommonStart(image, list.file), labelled.count(image),
                          image.filename() == name.filename());
      };
      named[i] = At(place, [&] {
        return BestPath(found->second, rank, "the image", "List it with its folder and extension.");
      });
    });
    for (const Path& image : named) {
      if (!image.empty()) {
        Part& part = parts.emplace(image, list.part).first->second;
        part = part == Part::kTraining || list.part == Part::kValidation ? list.part : part;
      }
    }
  }
  return parts;
}

Part PartOfUnlisted(const std::map<Path, Part>& listed) {
  const auto is_trained_on = [](const auto& each) { return each.second == Part::kTraining; };
  return std::any_of(listed.begin(), listed.end(), is_trained_on) ? Part::kLeftOut
                                                                  : Part::kUnspecified;
}

}  // namespace caffe
