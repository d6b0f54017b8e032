#include "finetune/segmentation/layout.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/text/image_folder.hpp"

namespace caffe::segmentation {
namespace {

// Of folders below the root. It ends a loop of links.
constexpr int kDeepest = 8;

class LayoutWalk {
 public:
  explicit LayoutWalk(const Path& root) { Search(root, Part::kUnspecified, 0); }

  // For each part, the files of the best folder that has any.
  std::vector<FoundFile> FilesOf(Content content) {
    std::vector<FoundFile> files;
    for (const auto& [part, by_rank] : found_[content]) {
      files.insert(files.end(), by_rank.begin()->second.begin(), by_rank.begin()->second.end());
    }
    std::sort(files.begin(), files.end(),
              [](const FoundFile& a, const FoundFile& b) { return a.path < b.path; });
    return files;
  }

 private:
  void Search(const Path& folder, Part part, int depth) {
    for (const Path& inner : ListFolder(folder).folders) {
      std::optional<FolderMeaning> meaning = MeaningOfFolder(inner.filename());
      if (!meaning || depth == kDeepest) {
        continue;
      }
      meaning->part = meaning->part == Part::kUnspecified ? part : meaning->part;
      if (meaning->content) {
        Collect(*meaning, inner, inner, "", depth + 1);
      } else {
        Search(inner, meaning->part, depth + 1);
      }
    }
  }

  // `below` is the start of the stems of the files in `folder`.
  void Collect(const FolderMeaning& meaning, const Path& top, const Path& folder, const Path& below,
               int depth) {
    const FolderListing listing = ListFolder(folder);
    for (const Path& file : listing.files) {
      if (IsNamedLikeAnImage(file)) {
        found_[*meaning.content][meaning.part][meaning.rank].push_back(
            {file, top, below / file.stem(), meaning.part});
      }
    }
    for (size_t i = 0; i < listing.folders.size() && depth < kDeepest; ++i) {
      const Path& inner = listing.folders[i];
      const Part part = MeaningOfFolder(inner.filename()).value_or(FolderMeaning()).part;
      if (meaning.part == Part::kUnspecified && part != Part::kUnspecified) {
        Collect({meaning.content, part, meaning.rank}, inner, inner, below, depth + 1);
      } else {
        Collect(meaning, top, inner, below / inner.filename(), depth + 1);
      }
    }
  }

  std::map<Content, std::map<Part, std::map<int, std::vector<FoundFile>>>> found_;
};

}  // namespace

std::optional<Layout> FindLayout(const std::string& folder) {
  Path root = folder;
  for (int depth = 0; depth < kDeepest; ++depth) {
    LayoutWalk walk(root);
    Layout layout = {root, walk.FilesOf(Content::kImages), walk.FilesOf(Content::kMasks)};
    if (!layout.images.empty() && !layout.masks.empty()) {
      return layout;
    }
    const std::vector<Path> inner = ListFolder(root).folders;
    if (inner.size() != 1) {
      break;
    }
    root = inner[0];
  }
  return std::nullopt;
}

}  // namespace caffe::segmentation
