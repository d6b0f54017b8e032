#include "finetune/layouts/repeats.hpp"

#include <filesystem>
#include <map>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/images.hpp"

namespace caffe {

std::vector<bool> FindRepeats(const std::vector<ImageUse>& uses,
                              FunctionRef<bool(size_t, size_t)> agree) {
  std::map<std::string, size_t> by_file;
  std::vector<size_t> kept(uses.size());  // For each use, the one that stands for it.
  for (const bool is_for_validation : {true, false}) {
    for (size_t i = 0; i < uses.size(); ++i) {
      if (uses[i].is_for_validation == is_for_validation) {
        std::error_code error;
        const std::string file = std::filesystem::canonical(uses[i].path, error);
        kept[i] = by_file.emplace(error ? uses[i].path : file, i).first->second;
      }
    }
  }
  CheckEach(uses.size(), [&](size_t i) {
    DOPPIO_REQUIRE(kept[i] == i || agree(kept[i], i),
                   "{}: the image is labeled in one way by {}, and in another by {}. Keep one.",
                   uses[i].path, uses[kept[i]].place, uses[i].place);
  });
  std::vector<bool> repeats(uses.size());
  std::vector<std::string> shared;
  std::vector<std::string> doubled;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (kept[i] != i) {
      repeats[i] = true;
      const bool is_in_both = uses[i].is_for_validation != uses[kept[i]].is_for_validation;
      (is_in_both ? shared : doubled).push_back(uses[i].path);
    }
  }
  LOG_IF(WARNING, !shared.empty())
      << ForTerminal(fmt::format("Not training on {} that the validation set has too, such as {}.",
                                 Counted(shared.size(), "image"), shared[0]));
  LOG_IF(WARNING, !doubled.empty())
      << ForTerminal(fmt::format("Leaving out {} of images that are there already, such as {}.",
                                 Counted(doubled.size(), "repeat"), doubled[0]));
  return repeats;
}

}  // namespace caffe
