#include "tools/input_pictures.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include <gflags/gflags.h>
#include <glob.h>
#include <glog/logging.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/binary_proto.hpp"
#include "io/blob_proto.hpp"
#include "io/file_kind.hpp"
#include "io/image.hpp"
#include "io/image_folder.hpp"
#include "io/npy.hpp"
#include "proto/caffe.pb.h"
#include "tools/command_line.hpp"

DEFINE_string(mean, "",
              "Subtracted from pictures: a value, one for each channel, or a .binaryproto or .npy");
DEFINE_string(std, "1",
              "Divides a picture's pixels after --mean: a value, or one for each channel");
DEFINE_double(scale, 1, "Multiplies a picture's pixels, 0 to 255, after --mean");
DEFINE_string(channel_order, "BGR", "The net's order of colours, and that of --mean: BGR or RGB");

namespace caffe {
namespace {

constexpr const char* kPictureFlags[] = {"mean",   "std",  "scale",    "channel_order",
                                         "resize", "crop", "antialias"};

// (C, 1, 1).
Tensor MeanOfNumbers() {
  std::vector<double> means = ParseNumbers(FLAGS_mean);
  DOPPIO_REQUIRE(
      FLAGS_mean.empty() || !means.empty(),
      "--mean takes numbers or a file, but \"{}\" is no number, and there is no such file.",
      FLAGS_mean);
  means.resize(std::max<size_t>(means.size(), 1));
  return Tensor::FromVector({static_cast<int64_t>(means.size()), 1, 1}, means);
}

// (C, H, W), from a file of that, or of (C), (H, W) or (1, C, H, W).
Tensor MeanInFile(const std::string& path) {
  Tensor mean;
  if (KindOfFile(path) == FileKind::kNpy) {
    mean = ReadNpy(path);
  } else {
    BlobProto blob;
    ReadBinaryProto(path, &blob);
    mean = At(path, [&] { return DataOf(blob); });
  }
  DOPPIO_REQUIRE(mean.count() > 0 && (mean.rank() < 4 || (mean.rank() == 4 && mean.size(0) == 1)),
                 "{}: it is {}, but a mean is C x H x W, or a value for each channel.", path,
                 mean.shape());
  if (mean.rank() < 2) {
    return mean.Reshape({mean.count(), 1, 1});
  }
  return mean.Reshape({mean.shape().count(0, mean.rank() - 2), mean.size(-2), mean.size(-1)});
}

// (C, H, W) -> (C, 1, 1).
Tensor AverageByChannel(const Tensor& mean) {
  std::vector<double> averages;
  for (int64_t channel = 0; channel < mean.size(0); ++channel) {
    const std::vector<double> plane = mean.Slice(0, channel, 1).ToVector<double>();
    averages.push_back(std::accumulate(plane.begin(), plane.end(), 0.0) / plane.size());
  }
  return Tensor::FromVector({mean.size(0), 1, 1}, averages);
}

// `mean`, in a shape that broadcasts to the (C, H, W) of `input`.
Tensor FittedMean(const Tensor& mean, const Shape& input) {
  const int64_t spare_rows = mean.size(1) - input[1];
  const int64_t spare_columns = mean.size(2) - input[2];
  if (mean.shape().count(1) == 1 || (spare_rows == 0 && spare_columns == 0)) {
    return mean;
  }
  const bool covers = spare_rows >= 0 && spare_columns >= 0;
  LOG_FIRST_N(INFO, 1) << fmt::format("The mean in {} is {} and the input is {}, so it is {}.",
                                      FLAGS_mean, mean.shape(), input,
                                      covers ? "cropped at its centre" : "averaged by channel");
  return covers ? mean.Slice(1, spare_rows / 2, input[1]).Slice(2, spare_columns / 2, input[2])
                : AverageByChannel(mean);
}

// What each channel is multiplied by.
std::vector<double> ChannelFactors(size_t channels) {
  const std::vector<double> deviations = ParseNumbers(FLAGS_std);
  DOPPIO_REQUIRE(
      (deviations.size() == 1 || deviations.size() == channels) &&
          std::count(deviations.begin(), deviations.end(), 0) == 0,
      "--std is \"{}\", but takes a number other than 0, or one for each of the input's {}.",
      FLAGS_std, Counted(channels, "channel"));
  std::vector<double> factors(channels);
  for (size_t channel = 0; channel < channels; ++channel) {
    factors[channel] = FLAGS_scale / deviations[channel % deviations.size()];
  }
  return factors;
}

std::vector<std::string> PicturesMatching(const std::string& pattern) {
  glob_t found = {};
  glob(pattern.c_str(), 0, nullptr,
       &found);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  std::vector<std::string> files;
  std::copy_if(found.gl_pathv, found.gl_pathv + found.gl_pathc, std::back_inserter(files),
               IsNamedLikeAPicture);
  globfree(&found);
  DOPPIO_REQUIRE(!files.empty(), "{}: no picture matches this pattern.", pattern);
  return files;
}

std::vector<std::string> PicturesIn(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (IsNamedLikeAPicture(entry.path()) && !entry.is_directory()) {
      files.push_back(entry.path());
    }
  }
  DOPPIO_REQUIRE(!error, "{}: cannot list the folder: {}.", folder, error.message());
  DOPPIO_REQUIRE(!files.empty(),
                 "{}: the folder has no pictures. Folders inside it are not searched.", folder);
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

bool WantsRgb() {
  const bool rgb = strcasecmp(FLAGS_channel_order.c_str(), "RGB") == 0;
  DOPPIO_REQUIRE(rgb || strcasecmp(FLAGS_channel_order.c_str(), "BGR") == 0,
                 "--channel_order takes BGR or RGB, not \"{}\".", FLAGS_channel_order);
  return rgb;
}

std::vector<std::string> FilesAt(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return PicturesIn(path);
  }
  const bool is_pattern =
      path.find_first_of("*?[") != std::string::npos && !std::filesystem::exists(path, ignored);
  return is_pattern ? PicturesMatching(path) : std::vector{path};
}

std::vector<std::string> WithPictureFlags(std::vector<std::string> before,
                                          const std::vector<std::string>& after) {
  before.insert(before.end(), std::begin(kPictureFlags), std::end(kPictureFlags));
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

std::string GivenPictureFlag() {
  for (const char* flag : kPictureFlags) {
    if (FlagIsGiven(flag)) {
      return flag;
    }
  }
  return "";
}

std::string MeanFile() {
  std::error_code ignored;
  char* end = nullptr;
  std::strtod(FLAGS_mean.c_str(), &end);
  return *end != '\0' && std::filesystem::exists(FLAGS_mean, ignored) ? FLAGS_mean : "";
}

PictureReader::PictureReader(const Shape& declared)
    : channels_(static_cast<int>(declared[0])),
      declared_{declared.ToInts()[1], declared.ToInts()[2]},
      mean_(MeanFile().empty() ? MeanOfNumbers() : MeanInFile(MeanFile())),
      factors_(ChannelFactors(channels_)) {
  DOPPIO_REQUIRE(mean_.size(0) == 1 || mean_.size(0) == channels_,
                 "--mean={} is for {}, but the input has {}.", FLAGS_mean,
                 Counted(mean_.size(0), "channel"), channels_);
  RequireMemory(declared.count() * sizeof(double));
}

Shape PictureReader::ShapeOf(const std::string& file) const {
  PictureSize size = declared_;
  if (FlagIsGiven("resize")) {
    const Image picture = ReadImage(file);
    size = At(file, [&] { return FramingOf(picture, declared_).input; });
  }
  return {channels_, size.height, size.width};
}

Tensor PictureReader::Read(const std::vector<std::string>& files,
                           std::vector<Picture>* pictures) const {
  Tensor batch;
  std::vector<double> mean;
  for (size_t i = 0; i < files.size(); ++i) {
    Framing framing = {};
    const Image image = Load(files[i], &framing);
    const Shape shape = {channels_, image.height, image.width};
    if (i == 0) {
      batch = Tensor::Empty(Shape{static_cast<int64_t>(files.size())}.Append(shape),
                            ElementType::kFloat32);
      mean = FittedMean(mean_, shape).Broadcast(shape).ToVector<double>();
    }
    DOPPIO_REQUIRE(shape == batch.shape().Sub(1),
                   "{} and {} go in one batch, but differ in size. Give --resize=HEIGHTxWIDTH.",
                   files[0], files[i]);
    Convert(image, mean, batch.Slice(0, i, 1).data<float>());
    pictures->push_back({files[i], framing});
  }
  return batch;
}

std::vector<ValueRange> PictureReader::ranges() const {
  const std::vector<double> means =
      AverageByChannel(mean_).Broadcast({channels_, 1, 1}).ToVector<double>();
  std::vector<ValueRange> ranges(channels_);
  for (int channel = 0; channel < channels_; ++channel) {
    ranges[channel] = {-means[channel] * factors_[channel],
                       (255 - means[channel]) * factors_[channel]};
  }
  return ranges;
}

Image PictureReader::Load(const std::string& file, Framing* framing) const {
  const Image picture = ReadImage(file, channels_ == 1 ? ColorMode::kGray : ColorMode::kColor);
  *framing = At(file, [&] { return FramingOf(picture, declared_); });
  return Framed(picture, *framing);
}

void PictureReader::Convert(const Image& image, const std::vector<double>& mean,
                            float* values) const {
  const size_t plane = mean.size() / channels_;
  for (int channel = 0; channel < channels_; ++channel) {
    const int source = WantsRgb() ? channels_ - 1 - channel : channel;
    for (size_t i = 0; i < plane; ++i) {
      *values++ =
          (image.pixels[i * channels_ + source] - mean[channel * plane + i]) * factors_[channel];
    }
  }
}

}  // namespace caffe
