#include "finetune/segmentation/layout.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/text/image_folder.hpp"

namespace caffe::segmentation {
namespace {

namespace fs = std::filesystem;

// Of folders below the root. It ends a loop of links.
constexpr int kDeepest = 8;

struct Listing {
  std::vector<fs::path> folders;
  std::vector<fs::path> images;
};

// Without what is hidden. A folder that cannot be read is empty.
Listing ListingOf(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::error_code ignored; !entry->is_directory(ignored)) {
      if (IsNamedLikeAPicture(name)) {
        listing.images.push_back(entry->path());
      }
    } else if (name[0] != '.' && name != "__MACOSX") {
      listing.folders.push_back(entry->path());
    }
  }
  return listing;
}

class LayoutWalk {
 public:
  explicit LayoutWalk(const fs::path& root) { Search(root, Part::kAll, 0); }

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
  void Search(const fs::path& folder, Part part, int depth) {
    for (const fs::path& inner : ListingOf(folder).folders) {
      std::optional<FolderMeaning> meaning = MeaningOfFolder(inner.filename());
      if (!meaning || depth == kDeepest) {
        continue;
      }
      meaning->part = meaning->part == Part::kAll ? part : meaning->part;
      if (meaning->content) {
        Collect(*meaning, inner, inner, "", depth + 1);
      } else {
        Search(inner, meaning->part, depth + 1);
      }
    }
  }

  // `below` is the start of the stems of the files in `folder`.
  void Collect(const FolderMeaning& meaning, const fs::path& top, const fs::path& folder,
               const fs::path& below, int depth) {
    const Listing listing = ListingOf(folder);
    for (const fs::path& file : listing.images) {
      found_[*meaning.content][meaning.part][meaning.rank].push_back(
          {file, top, below / file.stem(), meaning.part});
    }
    for (size_t i = 0; i < listing.folders.size() && depth < kDeepest; ++i) {
      const fs::path& inner = listing.folders[i];
      const Part part = MeaningOfFolder(inner.filename()).value_or(FolderMeaning()).part;
      if (meaning.part == Part::kAll && part != Part::kAll) {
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
  fs::path root = folder;
  for (int depth = 0; depth < kDeepest; ++depth) {
    LayoutWalk walk(root);
    Layout layout = {root, walk.FilesOf(Content::kImages), walk.FilesOf(Content::kMasks)};
    if (!layout.images.empty() && !layout.masks.empty()) {
      return layout;
    }
    const std::vector<fs::path> inner = ListingOf(root).folders;
    if (inner.size() != 1) {
      break;
    }
    root = inner[0];
  }
  return std::nullopt;
}

}  // namespace caffe::segmentation
