#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "io/file_kind.hpp"
#include "io/text/image_folder.hpp"
#include "kernels/indexing.hpp"
#include "tools/command_line.hpp"
#include "tools/predict/masks.hpp"
#include "tools/predict/output_sinks.hpp"
#include "tools/predict/painting.hpp"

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
    return !batch.images.empty();
  }
  return (output.kind == Prediction::kImages || output.kind == Prediction::kPixelScores ||
          output.kind == Prediction::kClassMaps) &&
         output.has_items(batch.items);
}

// Blob names often have slashes.
std::string AsFileName(std::string blob) {
  std::replace_if(
      blob.begin(), blob.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; },
      '_');
  return blob;
}

class ImageWriter : public PredictionSink {
 public:
  ImageWriter(std::string path, const InputFiles& inputs)
      : path_(std::move(path)), in_folder_(NamesAFolder(path_)), coding_(inputs.coding()) {
    DOPPIO_REQUIRE(
        in_folder_ || inputs.item_count() == 1,
        "{} can hold one image, but there are {} items. Give a folder, as in --output=results/.",
        path_, inputs.item_count());
    if (!FLAGS_output_range.empty()) {
      const std::vector<double> ends = ParseNumbers(FLAGS_output_range);
      DOPPIO_REQUIRE(ends.size() == 2 && ends[0] != ends[1],
                     "--output_range takes two different numbers, as in 0,1; not \"{}\".",
                     FLAGS_output_range);
      given_range_ = {ends[0], ends[1]};
    }
    if (!in_folder_) {
      At(path_,
         [&] { EncodeImage(Image(1, 1, 3), ExtensionOf(path_)); });  // Fails before the work.
    }
    for (const std::string& file : inputs.images()) {
      stems_.insert(std::filesystem::path(file).stem());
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
                   "no result is an image, or the detections in an image, so there is nothing to "
                   "save in {}. Write an .npz or a .json file, or choose other --blobs.",
                   path_);
    DOPPIO_REQUIRE(in_folder_ || painted.size() == 1,
                   "{} can hold one image, but the results are \"{}\". Choose one with --blobs, "
                   "or give a folder, as in --output=results/.",
                   path_, fmt::join(blobs, "\", \""));
    for (int64_t item = 0; item < batch.items; ++item) {
      const std::string stem =
          batch.images.empty() ? std::to_string(item) : NewStem(batch.images[item].file);
      std::set<std::string> endings;
      for (const Prediction& output : painted) {
        const std::string ending = painted.size() == 1 ? "" : "." + AsFileName(output.blob);
        Save(Encode(output, batch, item), stem + Unused(ending, {}, &endings));
      }
    }
  }

 private:
  // `name`, or else the first of NAME-2, NAME-3... that is neither `used` nor `reserved`.
  static std::string Unused(const std::string& name, const std::set<std::string>& reserved,
                            std::set<std::string>* used) {
    std::string candidate = name;
    for (int copy = 2;
         (copy > 2 && reserved.count(candidate) > 0) || !used->insert(candidate).second; ++copy) {
      candidate = fmt::format("{}-{}", name, copy);
    }
    return candidate;
  }

  // Images from several folders, or in several formats, may have one stem.
  std::string NewStem(const std::filesystem::path& file) {
    return Unused(file.stem(), stems_, &used_stems_);
  }

  std::string Encode(const Prediction& output, const PredictedBatch& batch, int64_t item) const {
    const std::string format = in_folder_ ? "png" : ExtensionOf(path_);
    return output.kind == Prediction::kPixelScores
               ? EncodePredictedMask(MaskOf(output, batch, item), output.classes, format)
               : EncodeImage(Paint(output, batch, item), format);
  }

  Image Paint(const Prediction& output, const PredictedBatch& batch, int64_t item) const {
    if (output.has_detections()) {
      Image image = ReadImage(batch.images[item].file);
      DrawDetections(DetectionsIn(output, batch, item), output, &image);
      return image;
    }
    const Tensor values = output.value.Slice(0, item, 1).To(ElementType::kFloat32);
    if (output.kind == Prediction::kClassMaps) {
      return PaintClasses(values);
    }
    if (values.size(1) == 1 || values.size(1) == 3) {
      return PaintValues(values, {RangesOf(values), coding_.rgb});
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
    } else if (coding_.ranges.size() == channels) {
      return coding_.ranges;
    }
    std::vector<ValueRange> ranges(channels, range);
    return ranges;
  }

  void Save(const std::string& bytes, const std::string& stem) const {
    if (!in_folder_) {
      WriteFileAtomically(path_, bytes);
      return;
    }
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    DOPPIO_REQUIRE(!error, "{}: cannot make the folder: {}.", path_, error.message());
    const std::string file = std::filesystem::path(path_) / (stem + ".png");
    RequireWritable(file);  // A backup would not do for an image that is still to be read.
    WriteFileAtomically(file, bytes, IfExists::kKeepBackup);
  }

  std::string path_;
  bool in_folder_;
  PixelCoding coding_;
  std::optional<ValueRange> given_range_;
  std::set<std::string> stems_;  // Of all the images.
  std::set<std::string> used_stems_;
};

}  // namespace

bool IsPlaceForImages(const std::string& path) {
  return NamesAFolder(path) || IsNamedLikeAnImage(path);
}

std::unique_ptr<PredictionSink> ImageSink(const std::string& path, const InputFiles& inputs) {
  return std::make_unique<ImageWriter>(path, inputs);
}

}  // namespace caffe
