#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "io/image_folder.hpp"
#include "kernels/indexing.hpp"
#include "tools/command_line.hpp"
#include "tools/output_files.hpp"
#include "tools/output_sinks.hpp"
#include "tools/painting.hpp"

DEFINE_string(output_range, "",
              "BLACK,WHITE: the values that those are in a saved image (default: guessed)");

namespace caffe {
namespace {

bool NamesAFolder(const std::string& path) {
  std::error_code ignored;
  return (!path.empty() && path.back() == '/') || std::filesystem::is_directory(path, ignored);
}

bool CanBePainted(const Prediction& output, const PredictedBatch& batch) {
  if (output.has_detections()) {
    return !batch.pictures.empty();
  }
  return (output.kind == Prediction::kImages || output.kind == Prediction::kClassMaps) &&
         output.value.size(0) == batch.items;
}

// Blob names often have slashes.
std::string AsFileName(std::string blob) {
  std::replace_if(
      blob.begin(), blob.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; },
      '_');
  return blob;
}

class PictureWriter : public PredictionSink {
 public:
  PictureWriter(std::string path, const InputFiles& inputs)
      : path_(std::move(path)), in_folder_(NamesAFolder(path_)), input_ranges_(inputs.ranges()) {
    DOPPIO_REQUIRE(
        in_folder_ || inputs.item_count() == 1,
        "{} can hold one picture, but there are {} items. Give a folder, as in --output=results/.",
        path_, inputs.item_count());
    if (!FLAGS_output_range.empty()) {
      const std::vector<double> ends = ParseNumbers(FLAGS_output_range);
      DOPPIO_REQUIRE(ends.size() == 2 && ends[0] != ends[1],
                     "--output_range takes two different numbers, as in 0,1; not \"{}\".",
                     FLAGS_output_range);
      given_range_ = {ends[0], ends[1]};
    }
    for (const std::string& input : inputs.paths()) {
      inputs_.insert(Resolved(input));
    }
  }

  void Add(const PredictedBatch& batch) override {
    std::vector<Prediction> painted;
    std::vector<std::string> blobs;
    for (const Prediction& output : batch.outputs) {
      if (CanBePainted(output, batch)) {
        painted.push_back(output);
        blobs.push_back(output.blob);
      }
    }
    DOPPIO_REQUIRE(!painted.empty(),
                   "no result is an image, or the detections in a picture, so there is nothing to "
                   "save in {}. Write an .npz or a .json file, or choose other --blobs.",
                   path_);
    DOPPIO_REQUIRE(in_folder_ || painted.size() == 1,
                   "{} can hold one picture, but the results are \"{}\". Choose one with --blobs, "
                   "or give a folder, as in --output=results/.",
                   path_, fmt::join(blobs, "\", \""));
    for (int64_t item = 0; item < batch.items; ++item) {
      const std::string stem =
          batch.pictures.empty() ? std::to_string(item)
                                 : std::filesystem::path(batch.pictures[item].file).stem().string();
      for (const Prediction& output : painted) {
        Save(Paint(output, batch, item),
             painted.size() == 1 ? stem : stem + "." + AsFileName(output.blob));
      }
    }
  }

 private:
  static std::filesystem::path Resolved(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  }

  Image Paint(const Prediction& output, const PredictedBatch& batch, int64_t item) const {
    if (output.has_detections()) {
      Image picture = ReadImage(batch.pictures[item].file);
      DrawDetections(DetectionsIn(output, batch, item), names_, &picture);
      return picture;
    }
    const Tensor values = output.value.Slice(0, item, 1).To(ElementType::kFloat32);
    if (output.kind == Prediction::kClassMaps) {
      return PaintClasses(values);
    }
    if (values.size(1) == 1 || values.size(1) == 3) {
      return PaintValues(values, RangesOf(values));
    }
    return PaintClasses(kernels::TopK(Caffe::context(values.type()), values, 1, 1).choice);
  }

  std::vector<ValueRange> RangesOf(const Tensor& values) const {
    const size_t channels = values.size(1);
    const ValueSummary summary = Summarize(values);
    ValueRange range = {summary.low, summary.high};
    if (given_range_) {
      range = *given_range_;
    } else if (summary.low >= 0 && summary.high <= 1) {
      range = {0, 1};
    } else if (input_ranges_.size() == channels) {
      return input_ranges_;
    }
    std::vector<ValueRange> ranges(channels, range);
    return ranges;
  }

  void Save(const Image& picture, const std::string& stem) {
    if (!in_folder_) {
      WriteImage(path_, picture);
      return;
    }
    // Pictures from several folders, or in several formats, may have one stem.
    std::string name = stem + ".png";
    for (int copy = 2; !written_.insert(name).second; ++copy) {
      name = fmt::format("{}-{}.png", stem, copy);
    }
    const std::string file = std::filesystem::path(path_) / name;
    if (inputs_.count(Resolved(file)) > 0) {
      RequireInputsSpared(file, {file});
    }
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    DOPPIO_REQUIRE(!error, "{}: cannot make the folder: {}.", path_, error.message());
    WriteImage(file, picture);
  }

  std::string path_;
  bool in_folder_;
  std::vector<ValueRange> input_ranges_;
  std::optional<ValueRange> given_range_;
  std::set<std::filesystem::path> inputs_;
  std::set<std::string> written_;
  ClassNames names_;
};

}  // namespace

bool IsPlaceForPictures(const std::string& path) {
  return NamesAFolder(path) || IsNamedLikeAPicture(path);
}

std::unique_ptr<PredictionSink> PictureSink(const std::string& path, const InputFiles& inputs) {
  return std::make_unique<PictureWriter>(path, inputs);
}

}  // namespace caffe
