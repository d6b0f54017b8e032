#include "tools/input_pictures.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include <gflags/gflags.h>
#include <glog/logging.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/binary_proto.hpp"
#include "io/blob_proto.hpp"
#include "io/file_kind.hpp"
#include "io/image.hpp"
#include "io/npy.hpp"
#include "proto/caffe.pb.h"
#include "tools/command_line.hpp"

DEFINE_string(mean, "",
              "Subtracted from pictures: a value, one for each channel, or a .binaryproto or .npy");
DEFINE_double(scale, 1, "Multiplies a picture's pixels, 0 to 255, after --mean");
DEFINE_string(channel_order, "BGR", "The net's order of colours, and that of --mean: BGR or RGB");

namespace caffe {
namespace {

bool IsNamedLikeAPicture(const std::filesystem::path& path) {
  const std::vector<std::string> known = {".jpg", ".jpeg", ".png", ".bmp",  ".pnm", ".ppm",
                                          ".pgm", ".pbm",  ".tif", ".tiff", ".webp"};
  return path.filename().string()[0] != '.' &&
         std::any_of(known.begin(), known.end(), [&](const std::string& extension) {
           return strcasecmp(extension.c_str(), path.extension().c_str()) == 0;
         });
}

bool WantsRgb() {
  const bool rgb = strcasecmp(FLAGS_channel_order.c_str(), "RGB") == 0;
  DOPPIO_REQUIRE(rgb || strcasecmp(FLAGS_channel_order.c_str(), "BGR") == 0,
                 "--channel_order takes BGR or RGB, not \"{}\".", FLAGS_channel_order);
  return rgb;
}

// (C, 1, 1).
Tensor MeanOfNumbers() {
  std::vector<double> means;
  for (const std::string& word : SplitList(FLAGS_mean)) {
    char* end = nullptr;
    means.push_back(std::strtod(word.c_str(), &end));
    DOPPIO_REQUIRE(*end == '\0',
                   "--mean takes numbers or a file, but \"{}\" is no number, and there is no such "
                   "file.",
                   word);
  }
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

// --mean, in a shape that broadcasts to the (C, H, W) of `input`.
Tensor MeanFor(const Shape& input) {
  const Tensor mean = MeanFile().empty() ? MeanOfNumbers() : MeanInFile(MeanFile());
  DOPPIO_REQUIRE(mean.size(0) == 1 || mean.size(0) == input[0],
                 "--mean={} is for {}, but the input has {}.", FLAGS_mean,
                 Counted(mean.size(0), "channel"), input[0]);
  const int64_t spare_rows = mean.size(1) - input[1];
  const int64_t spare_columns = mean.size(2) - input[2];
  if (mean.shape().count(1) == 1 || (spare_rows == 0 && spare_columns == 0)) {
    return mean;
  }
  const bool covers = spare_rows >= 0 && spare_columns >= 0;
  LOG(INFO) << fmt::format("The mean in {} is {} and the input is {}, so it is {}.", FLAGS_mean,
                           mean.shape(), input,
                           covers ? "cropped at its centre" : "averaged by channel");
  return covers ? mean.Slice(1, spare_rows / 2, input[1]).Slice(2, spare_columns / 2, input[2])
                : AverageByChannel(mean);
}

}  // namespace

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

bool HasPictureFlags() {
  return FlagIsGiven("mean") || FlagIsGiven("scale") || FlagIsGiven("channel_order");
}

std::string MeanFile() {
  std::error_code ignored;
  char* end = nullptr;
  std::strtod(FLAGS_mean.c_str(), &end);
  return *end != '\0' && std::filesystem::exists(FLAGS_mean, ignored) ? FLAGS_mean : "";
}

PictureReader::PictureReader(const Shape& shape) : shape_(shape), reverses_channels_(WantsRgb()) {
  RequireMemory(shape.count() * sizeof(double));
  mean_ = MeanFor(shape).Broadcast(shape).ToVector<double>();
}

Tensor PictureReader::Read(const std::vector<std::string>& files) const {
  const int64_t channels = shape_[0];
  const int64_t plane = shape_.count(1);
  Tensor batch = Tensor::Empty({static_cast<int64_t>(files.size()), channels, shape_[1], shape_[2]},
                               ElementType::kFloat32);
  float* value = batch.data<float>();
  const std::vector<int> sizes = shape_.ToInts();
  for (const std::string& file : files) {
    const Image image = Resize(
        ReadImage(file, channels == 1 ? ColorMode::kGray : ColorMode::kColor), sizes[1], sizes[2]);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t source = reverses_channels_ ? channels - 1 - channel : channel;
      for (int64_t i = 0; i < plane; ++i) {
        *value++ = (image.pixels[i * channels + source] - mean_[channel * plane + i]) * FLAGS_scale;
      }
    }
  }
  return batch;
}

}  // namespace caffe
