#include "data/transformation.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/colours.hpp"
#include "data/image_tensor.hpp"
#include "data/normalize.hpp"
#include "data/random_patch.hpp"
#include "data/resample.hpp"
#include "io/arrays/npy.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

Tensor ReadMeanArray(const std::string& path) {
  if (std::filesystem::is_regular_file(path) && KindOfFile(path) == FileKind::kNpy) {
    return ReadNpy(path);
  }
  BlobProto blob;
  ReadBinaryProto(path, &blob);
  DOPPIO_REQUIRE(blob.has_shape() || HasLegacyShape(blob),
                 "{}: this is not a mean image. Make one with compute_image_mean.", path);
  return At(path, [&] { return DataOf(blob); });
}

Tensor ReadMeanFile(const std::string& path) {
  const Tensor mean = ReadMeanArray(path);
  const Shape shape = mean.shape().Trimmed();
  DOPPIO_REQUIRE(shape.rank() <= 3 && shape.count() > 0,
                 "{}: the mean is {}, not one image. Make it with compute_image_mean.", path,
                 mean.shape());
  return mean.Reshape(Shape::Filled(3 - shape.rank(), 1).Append(shape));
}

Tensor MeanOf(const TransformationParameter& param, const std::string& definition) {
  if (param.has_mean_file()) {
    DOPPIO_REQUIRE(param.mean_value().empty(), "it has both mean_file and mean_value. Keep one.");
    return ReadMeanFile(FindFile(param.mean_file(), definition));
  }
  if (param.mean_value().empty()) {
    return Tensor::Full({1, 1, 1}, ElementType::kFloat32, 0);
  }
  return Tensor::FromVector<float>({param.mean_value_size(), 1, 1},
                                   {param.mean_value().begin(), param.mean_value().end()});
}

Shape ImageShape(const Shape& item) {
  switch (item.rank()) {
    case 0:
      return {1, 1, 1};
    case 2:
      return {1, item[0], item[1]};
    case 3:
      return item;
    default:
      return {item[0], 1, item.count(1)};
  }
}

constexpr int64_t kLongestResizedSide = 1 << 16;

void CheckJitter(const ColorJitterParameter& jitter) {
  for (const auto& [name, value] : {std::pair("brightness", jitter.brightness()),
                                    {"contrast", jitter.contrast()},
                                    {"saturation", jitter.saturation()}}) {
    DOPPIO_REQUIRE(value >= 0 && value <= UINT8_MAX,
                   "color_jitter has the {} {}, but it must be from 0 to 255.", name, value);
  }
  DOPPIO_REQUIRE(jitter.hue() >= 0 && jitter.hue() <= 0.5,
                 "color_jitter has the hue {}, but it must be from 0 to 0.5.", jitter.hue());
}

void CheckAugmentation(const TransformationParameter& param) {
  CheckPatches(param.random_resized_crop());
  CheckPatches(param.random_erasing());
  CheckJitter(param.color_jitter());
  DOPPIO_REQUIRE(!param.has_random_resized_crop() || param.crop_size() > 0,
                 "random_resized_crop needs a crop_size to resize to.");
  DOPPIO_REQUIRE(param.resize_shorter() == 0 || param.resize_shorter() >= param.crop_size(),
                 "resize_shorter is {}, but must be at least the crop_size, {}.",
                 param.resize_shorter(), param.crop_size());
  DOPPIO_REQUIRE(!param.rgb() || !param.has_mean_file(),
                 "it has both rgb and mean_file, whose colors are in the other order. Use "
                 "mean_value.");
  for (const float value : param.std_value()) {
    DOPPIO_REQUIRE(value > 0 && std::isfinite(value), "std_value is {}, but must be above 0.",
                   value);
  }
}

// Whether any option works on the colours or the pixels of a decoded image.
bool NeedsImage(const TransformationParameter& param) {
  return param.resize_shorter() > 0 || param.has_random_resized_crop() || param.has_color_jitter();
}

// As a gray image does from a colour one of its size, or from one with alpha.
bool DifferInColourOnly(const Shape& a, const Shape& b) {
  const auto is_image = [](const Shape& shape) {
    return shape.rank() == 3 && (shape[0] == 1 || shape[0] == 3 || shape[0] == 4);
  };
  return is_image(a) && is_image(b) && a[0] != b[0] && a.Sub(1) == b.Sub(1);
}

}  // namespace

Transformation::Transformation(const TransformationParameter& param, Phase phase, ElementType type,
                               const std::string& definition)
    : param_(param), phase_(phase), type_(type), mean_(MeanOf(param, definition).To(type)) {
  for (const auto& [name, given] : {std::pair("crop_h", param.crop_h() > 0),
                                    {"crop_w", param.crop_w() > 0},
                                    {"resize_param", param.has_resize_param()},
                                    {"noise_param", param.has_noise_param()},
                                    {"distort_param", param.has_distort_param()},
                                    {"expand_param", param.has_expand_param()}}) {
    DOPPIO_REQUIRE(!given,
                   "only AnnotatedData layers take {}. Remove it, or read a database of "
                   "convert_annoset with one.",
                   name);
  }
  CheckAugmentation(param);
}

ColorMode Transformation::color_mode() const {
  DOPPIO_REQUIRE(!param_.force_color() || !param_.force_gray(),
                 "it has both force_color and force_gray. Keep one.");
  if (param_.force_color()) {
    return ColorMode::kColor;
  }
  return param_.force_gray() ? ColorMode::kGray : ColorMode::kUnchanged;
}

Shape Transformation::ResizedShape(const Shape& tensor) const {
  const int64_t least = param_.has_random_resized_crop() ? param_.crop_size() : 0;
  const int64_t side = std::max<int64_t>(param_.resize_shorter(), least);
  if (side == 0) {
    return tensor;
  }
  const int64_t shorter = std::min(tensor[1], tensor[2]);
  const int64_t longer = crops_at_random_scale() ? shorter : std::max(tensor[1], tensor[2]);
  DOPPIO_REQUIRE(shorter > 0 && 1.0 * side * longer / shorter <= kLongestResizedSide,
                 "an image of {} x {} cannot be resized so that its shorter side is {}, as no "
                 "side may be above {}.",
                 tensor[1], tensor[2], side, kLongestResizedSide);
  if (crops_at_random_scale()) {
    return {tensor[0], least, least};
  }
  return {tensor[0], tensor[1] * side / shorter, tensor[2] * side / shorter};
}

void Transformation::CheckChannels(int64_t channels) const {
  for (const auto& [name, given] : {std::pair("mean_value", param_.mean_value_size()),
                                    {"std_value", param_.std_value_size()}}) {
    DOPPIO_REQUIRE(
        given <= 1 || given == channels,
        "there are {} {} for {}. Give one for each, or one for all.{}", given, name,
        Counted(channels, "channel"),
        given == 3 && channels == 1 ? " For gray images among color ones, add force_color." : "");
  }
  DOPPIO_REQUIRE(channels == 1 || channels == 3 || (!param_.rgb() && !param_.has_color_jitter()),
                 "rgb and color_jitter are for one channel or three, but the image has {}. Add "
                 "force_color.",
                 channels);
}

Shape Transformation::ResultShape(const Shape& item) const {
  DOPPIO_REQUIRE(
      item.rank() == 2 || item.rank() == 3 || (!NeedsImage(param_) && !param_.has_random_erasing()),
      "resizing, color_jitter and random_erasing are for images, but an item is {}.", item);
  const Shape tensor = ResizedShape(ImageShape(item));
  const int64_t crop = param_.crop_size();
  DOPPIO_REQUIRE(item.rank() == 2 || item.rank() == 3 || (crop == 0 && !param_.mirror()),
                 "crop_size and mirror are for images, but an item is {}.", item);
  DOPPIO_REQUIRE(crop <= tensor[1] && crop <= tensor[2],
                 "crop_size is {}, but the image is only {} x {}. Crop less, or resize the "
                 "images.",
                 crop, tensor[1], tensor[2]);
  if (param_.has_mean_file()) {
    DOPPIO_REQUIRE(mean_.shape() == tensor,
                   "the mean in {} is {}, but the image is {}. Compute the mean of these "
                   "images, or use mean_value.",
                   param_.mean_file(), mean_.shape(), tensor);
  }
  CheckChannels(tensor[0]);
  if (crop == 0 && param_.resize_shorter() == 0) {
    return item;
  }
  return item.With(item.rank() - 2, crop > 0 ? crop : tensor[1])
      .With(item.rank() - 1, crop > 0 ? crop : tensor[2]);
}

Shape Transformation::CropMargins(const Shape& item) const {
  const int64_t crop = param_.crop_size();
  if (phase_ != TRAIN || crop == 0) {
    return {0, 0};
  }
  if (crops_at_random_scale()) {
    return ImageShape(item).Sub(1);
  }
  const Shape tensor = ResizedShape(ImageShape(item));
  return {tensor[1] - crop, tensor[2] - crop};
}

Tensor Transformation::Resized(const Tensor& tensor, Random* random) const {
  const Shape shape = ResizedShape(tensor.shape());
  const Tensor part = crops_at_random_scale()
                          ? SampleResizedCrop(tensor, param_.random_resized_crop(), random)
                          : tensor;
  if (part.shape() == shape) {
    return part;
  }
  return ImageTensorOf(Resample(part, static_cast<int>(shape[1]), static_cast<int>(shape[2])));
}

Tensor Transformation::Recoloured(Tensor tensor, Random* random) const {
  if (phase_ == TRAIN && param_.has_color_jitter()) {
    const ColorJitterParameter& jitter = param_.color_jitter();
    Image image = ImageFrom(tensor);
    JitterColours({jitter.brightness(), jitter.contrast(), jitter.saturation(), jitter.hue()},
                  random, &image);
    tensor = ImageTensorOf(std::move(image));
  }
  return param_.rgb() ? tensor.Every(0, tensor.size(0) - 1, -1, tensor.size(0)) : tensor;
}

void Transformation::Standardize(const Tensor& tensor, const Tensor& mean, bool mirror,
                                 const Tensor& result) const {
  const double scale = param_.scale();
  if (param_.std_value_size() <= 1) {
    Normalize(tensor, mean, param_.std_value().empty() ? scale : scale / param_.std_value(0),
              mirror, result);
    return;
  }
  for (int c = 0; c < param_.std_value_size(); ++c) {
    Normalize(tensor.Slice(0, c, 1), mean.Slice(0, c, 1), scale / param_.std_value(c), mirror,
              result.Slice(0, c, 1));
  }
}

void Transformation::Apply(const Tensor& item, Random random, const Tensor& result) const {
  const Shape shape = ResultShape(item.shape());
  DOPPIO_REQUIRE(
      !DifferInColourOnly(shape, result.shape()),
      "it has {}, where the batch holds images with {}. Add force_color or force_gray to "
      "transform_param.",
      Counted(shape[0], "channel"), result.size(0));
  DOPPIO_REQUIRE(shape == result.shape(),
                 "it gives {}, where the batch holds items of {}. Resize the images, crop them "
                 "with resize_shorter and crop_size, or use a batch_size of 1.",
                 shape, result.shape());
  DOPPIO_REQUIRE(item.type() == ElementType::kUint8 || !NeedsImage(param_),
                 "resizing and color_jitter are for images of bytes, but this one is of {}.",
                 NameOf(item.type()));
  const bool mirror = random.Below(2) == 1 && param_.mirror();
  Tensor tensor = Resized(item.Reshape(ImageShape(item.shape())), &random);
  Tensor mean = mean_.Broadcast(tensor.shape());
  if (const int64_t crop = param_.crop_size()) {
    for (const int axis : {1, 2}) {
      const int64_t spare = tensor.size(axis) - crop;
      const int64_t start = phase_ == TRAIN ? random.Below(spare + 1) : spare / 2;
      tensor = tensor.Slice(axis, start, crop);
      mean = mean.Slice(axis, start, crop);
    }
  }
  const Tensor out = result.Reshape(tensor.shape());
  Standardize(Recoloured(tensor, &random), mean, mirror, out);
  if (phase_ == TRAIN && param_.has_random_erasing()) {
    EraseAtRandom(out, param_.random_erasing(), &random);
  }
}

}  // namespace caffe
