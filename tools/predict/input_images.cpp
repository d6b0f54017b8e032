#include "tools/predict/input_images.hpp"

#include <algorithm>
#include <numeric>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/image_tensor.hpp"
#include "data/normalize.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

// (C, H, W), from a mean of that shape, or of (C), (H, W) or (1, C, H, W).
Tensor MeanImageOf(const Preprocessing& preprocessing) {
  const TransformationParameter& transform = preprocessing.transform_param();
  if (!preprocessing.has_mean()) {
    DOPPIO_REQUIRE(!transform.has_mean_file(),
                   "the net's mean_file, \"{}\", cannot be read. Give the mean with --mean.",
                   transform.mean_file());
    std::vector<float> means(transform.mean_value().begin(), transform.mean_value().end());
    means.resize(std::max<size_t>(means.size(), 1));
    return Tensor::FromVector({static_cast<int64_t>(means.size()), 1, 1}, means);
  }
  const Tensor mean =
      At("the mean", [&] { return DataOf(preprocessing.mean()).To(ElementType::kFloat32); });
  DOPPIO_REQUIRE(mean.count() > 0 && (mean.rank() < 4 || (mean.rank() == 4 && mean.size(0) == 1)),
                 "the mean is {}, but --mean takes C x H x W, or a value for each channel.",
                 mean.shape());
  if (mean.rank() < 2) {
    return mean.Reshape({mean.count(), 1, 1});
  }
  return mean.Reshape({mean.shape().count(0, mean.rank() - 2), mean.size(-2), mean.size(-1)});
}

// (C, H, W) -> (C, 1, 1).
Tensor AverageByChannel(const Tensor& mean) {
  std::vector<float> averages;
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
  LOG_FIRST_N(INFO, 1) << fmt::format("The mean is {} and the input is {}, so it is {}.",
                                      mean.shape(), input,
                                      covers ? "cropped at its center" : "averaged by channel");
  return covers ? mean.Slice(1, spare_rows / 2, input[1]).Slice(2, spare_columns / 2, input[2])
                : AverageByChannel(mean);
}

// What each channel is multiplied by.
std::vector<double> ChannelFactors(const TransformationParameter& transform, int channels) {
  const auto& deviations = transform.std_value();
  DOPPIO_REQUIRE(
      (deviations.size() <= 1 || deviations.size() == channels) &&
          std::count(deviations.begin(), deviations.end(), 0) == 0,
      "--std is \"{}\", but takes a number other than 0, or one for each of the input's {}.",
      fmt::join(deviations, ","), Counted(channels, "channel"));
  std::vector<double> factors(channels, transform.scale());
  for (int channel = 0; channel < channels && !deviations.empty(); ++channel) {
    factors[channel] /= deviations[channel % deviations.size()];
  }
  return factors;
}

FrameSize DeclaredSize(const Shape& declared) {
  const std::vector<int> sizes = declared.ToInts();
  return sizes.empty() ? FrameSize{0, 0} : FrameSize{sizes[2], sizes[3]};
}

}  // namespace

ImageReader::ImageReader(const Preprocessing& preprocessing, const Shape& declared)
    : channels_(declared.rank() > 0 ? static_cast<int>(declared[1]) : 3),
      framer_(preprocessing, DeclaredSize(declared)),
      rgb_(preprocessing.transform_param().rgb()),
      mean_(MeanImageOf(preprocessing)),
      factors_(ChannelFactors(preprocessing.transform_param(), channels_)) {
  DOPPIO_REQUIRE(mean_.size(0) == 1 || mean_.size(0) == channels_,
                 "--mean is for {}, but the input has {}.", Counted(mean_.size(0), "channel"),
                 channels_);
  RequireMemory(declared.rank() > 0 ? declared.count(1) * sizeof(float) : 0);
}

Tensor ImageReader::Read(const std::vector<std::string>& files,
                         std::vector<InputImage>* images) const {
  Tensor batch;
  for (size_t i = 0; i < files.size(); ++i) {
    Framing framing = {};
    Image image = ReadImage(files[i], channels_ == 1 ? ColorMode::kGray : ColorMode::kColor);
    image = At(files[i], [&] { return framer_.Apply(std::move(image), &framing); });
    const Shape shape = {channels_, image.height, image.width};
    if (i == 0) {
      batch = Tensor::Empty(Shape{static_cast<int64_t>(files.size())}.Append(shape),
                            ElementType::kFloat32);
    }
    DOPPIO_REQUIRE(shape == batch.shape().Sub(1),
                   "{} and {} go in one batch, but differ in size. Give --resize=HEIGHTxWIDTH.",
                   files[0], files[i]);
    Convert(image, batch.Slice(0, i, 1).Reshape(shape));
    images->push_back({files[i], framing});
  }
  return batch;
}

PixelCoding ImageReader::coding() const {
  const std::vector<double> means =
      AverageByChannel(mean_).Broadcast({channels_, 1, 1}).ToVector<double>();
  PixelCoding coding = {{}, rgb_};
  for (int channel = 0; channel < channels_; ++channel) {
    coding.ranges.push_back(
        {-means[channel] * factors_[channel], (255 - means[channel]) * factors_[channel]});
  }
  return coding;
}

void ImageReader::Convert(const Image& image, const Tensor& values) const {
  const Tensor pixels = ImageTensorOver(image);
  const Tensor mean = FittedMean(mean_, values.shape()).Broadcast(values.shape());
  for (int channel = 0; channel < channels_; ++channel) {
    Normalize(pixels.Slice(0, rgb_ ? channels_ - 1 - channel : channel, 1),
              mean.Slice(0, channel, 1), factors_[channel], /*mirror=*/false,
              values.Slice(0, channel, 1));
  }
}

}  // namespace caffe
