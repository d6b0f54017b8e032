#include "data/image_list_source.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/image_tensor.hpp"
#include "data/validation_split.hpp"
#include "io/file.hpp"
#include "io/images/image_file.hpp"
#include "io/text/image_folder.hpp"

namespace caffe {
namespace {

constexpr size_t kSampledImages = 16;

void WarnOfWhatIsLeftOut(const std::string& path, const ImageFolder& folder) {
  LOG_IF(WARNING, !folder.strays.empty())
      << path << ": leaving out " << Counted(folder.strays.size(), "file") << ", such as "
      << folder.strays[0] << ". Only images in a class's folder are read.";
  std::vector<bool> used(folder.class_names.size());
  for (const ListedImage& image : folder.images) {
    used[static_cast<size_t>(image.labels[0])] = true;
  }
  for (size_t label = 0; label < used.size(); ++label) {
    LOG_IF(WARNING, !used[label]) << path << ": the class \"" << folder.class_names[label]
                                  << "\" has no images. It keeps the label " << label << ".";
  }
}

}  // namespace

ImageListSource::ImageListSource(const ImageDataParameter& param, Phase phase,
                                 const std::string& definition, Random stream)
    : param_(param),
      origin_{FindFile(param.source(), definition), param.root_folder(), definition},
      images_(ImagesOfPhase(FindImages(phase), param, phase)),
      order_(images_.size(), param.has_shuffle() ? param.shuffle() : is_folder() && phase == TRAIN,
             stream.ForkAt(0)),
      start_(param.rand_skip() > 0 ? stream.ForkAt(1).Below(param.rand_skip()) : 0) {
  DOPPIO_REQUIRE((param.new_height() == 0) == (param.new_width() == 0),
                 "new_height is {} and new_width is {}. Give both, or neither.", param.new_height(),
                 param.new_width());
  LOG_IF(INFO, is_folder()) << origin_.list << ": " << Counted(images_.size(), "image") << " to "
                            << (phase == TRAIN ? "train" : "test") << " on, with "
                            << Counted(class_names_.size(), "class name") << ".";
}

std::vector<ListedImage> ImageListSource::FindImages(Phase phase) {
  if (std::error_code ignored; !std::filesystem::is_directory(origin_.list, ignored)) {
    return ReadImageList(origin_.list);
  }
  DOPPIO_REQUIRE(param_.root_folder().empty(),
                 "its source is a folder, and root_folder is for lists. Remove it.");
  // validation_share holds images out of those for training.
  const bool is_held_out = phase == TEST && param_.validation_share() != 0;
  ImageFolder folder = ReadImageFolder(
      origin_.list, phase == TRAIN || is_held_out ? Split::kTraining : Split::kTest);
  if (!is_held_out) {
    WarnOfWhatIsLeftOut(origin_.list, folder);
  }
  origin_.root_folder = std::filesystem::path(origin_.list) / "";
  class_names_ = std::move(folder.class_names);
  return std::move(folder.images);
}

std::string ImageListSource::PlaceOf(const ListedImage& image) const {
  return is_folder() ? origin_.root_folder + image.path
                     : fmt::format("{}:{}", origin_.list, image.line);
}

bool ImageListSource::IsSortedByClass() const {
  if (order_.shuffles()) {
    return false;
  }
  std::set<double> classes;
  for (size_t i = 0; i < images_.size(); ++i) {
    const std::vector<double>& labels = images_[i].labels;
    const bool starts_run = i == 0 || labels != images_[i - 1].labels;
    if (labels.size() != 1 || (starts_run && !classes.insert(labels[0]).second)) {
      return false;
    }
  }
  // Labels that hardly repeat are measurements, or identities.
  return classes.size() > 1 && images_.size() >= 2 * classes.size();
}

std::optional<std::pair<double, std::string>> ImageListSource::FindLabel(
    const std::function<bool(double)>& is_wrong) const {
  for (const ListedImage& image : images_) {
    const auto label = std::find_if(image.labels.begin(), image.labels.end(), is_wrong);
    if (label != image.labels.end()) {
      return std::pair(*label, PlaceOf(image));
    }
  }
  return std::nullopt;
}

std::vector<int64_t> ImageListSource::ShuffledCounts() {
  return std::vector<int64_t>(order_.shuffles() ? 1 : 0, listed_records());
}

Record ImageListSource::Fetch(int64_t position) {
  return RecordOf(images_[order_.ItemAt(start_ + position)]);
}

// In the stored order, so that a net's shapes at set-up do not depend on the seed.
Record ImageListSource::Peek(int64_t position) {
  return RecordOf(images_[position % images_.size()]);
}

Record ImageListSource::RecordOf(const ListedImage& image) {
  return {PlaceOf(image),
          [this, &image] { return param_.skip_unreadable() ? ReadOrSkip(image) : Read(image); },
          true};
}

bool ImageListSource::ResizesRecords() const {
  const auto is_resized = [&](const ListedImage& image) {
    const Image stored = InRecord(PlaceOf(image), [&] { return ReadPixels(image); });
    return stored.height != int64_t{param_.new_height()} ||
           stored.width != int64_t{param_.new_width()};
  };
  const auto end = images_.begin() + std::min(images_.size(), kSampledImages);
  return param_.new_height() > 0 && std::any_of(images_.begin(), end, is_resized);
}

// From all over the list, as a run of blank masks is common.
bool ImageListSource::LosesAllValues() const {
  const size_t step = std::max<size_t>(images_.size() / kSampledImages, 1);
  for (size_t i = 0; i < images_.size(); i += step) {
    const auto is_lost = [&] { return UsesOnlyLowBits(FindListedFile(images_[i].path, origin_)); };
    if (!InRecord(PlaceOf(images_[i]), is_lost)) {
      return false;
    }
  }
  return true;
}

Image ImageListSource::ReadPixels(const ListedImage& image) const {
  const ColorMode mode = param_.is_color() ? ColorMode::kColor : ColorMode::kGray;
  // In a folder, the record's place has named the file already.
  return is_folder() ? DecodeImage(ReadFile(PlaceOf(image)), mode)
                     : ReadImage(FindListedFile(image.path, origin_), mode);
}

Example ImageListSource::Read(const ListedImage& image) const {
  Image pixels = ReadPixels(image);
  if (param_.new_height() > 0) {
    pixels = Resize(pixels, param_.new_height(), param_.new_width());
  }
  const int64_t count = image.labels.size();
  return {ImageTensorOf(std::move(pixels)),
          count > 1 ? Tensor::FromVector({count}, image.labels)
                    : Tensor::Full({}, ElementType::kFloat64, count == 1 ? image.labels[0] : 0)};
}

Example ImageListSource::ReadOrSkip(const ListedImage& image) {
  try {
    Example example = Read(image);
    const std::lock_guard lock(mutex_);
    unreadable_lines_.erase(image.line);
    return example;
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    const bool is_new = unreadable_lines_.insert(image.line).second;
    if (unreadable_lines_.size() == images_.size()) {
      throw error.WithAdvice("No other image of the list can be read either.");
    }
    LOG_IF(WARNING, is_new) << PlaceOf(image) << ": " << error.what() << " Skipping it.";
    return {};
  }
}

}  // namespace caffe
