#include "layers/data/pipeline/transformation.hpp"

#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/binary_proto.hpp"
#include "io/blob_proto.hpp"
#include "io/file.hpp"
#include "layers/data/pipeline/normalize.hpp"

namespace caffe {
namespace {

Tensor ReadMeanFile(const std::string& path) {
  BlobProto blob;
  ReadBinaryProto(path, &blob);
  DOPPIO_REQUIRE(blob.has_shape() || HasLegacyShape(blob),
                 "{}: this is not a mean image. Make one with compute_image_mean.", path);
  const Tensor mean = At(path, [&] { return DataOf(blob); });
  const Shape shape = mean.shape().Trimmed();
  DOPPIO_REQUIRE(shape.rank() <= 3 && shape.count() > 0,
                 "{}: the mean is {}, not one picture. Make it with compute_image_mean.", path,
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

Shape PictureShape(const Shape& item) {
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
}

ColorMode Transformation::color_mode() const {
  DOPPIO_REQUIRE(!param_.force_color() || !param_.force_gray(),
                 "it has both force_color and force_gray. Keep one.");
  if (param_.force_color()) {
    return ColorMode::kColor;
  }
  return param_.force_gray() ? ColorMode::kGray : ColorMode::kUnchanged;
}

Shape Transformation::ResultShape(const Shape& item) const {
  const Shape picture = PictureShape(item);
  const int64_t crop = param_.crop_size();
  DOPPIO_REQUIRE(item.rank() == 2 || item.rank() == 3 || (crop == 0 && !param_.mirror()),
                 "crop_size and mirror are for pictures, but an item is {}.", item);
  DOPPIO_REQUIRE(crop <= picture[1] && crop <= picture[2],
                 "crop_size is {}, but the picture is only {} x {}. Crop less, or resize the "
                 "pictures.",
                 crop, picture[1], picture[2]);
  if (param_.has_mean_file()) {
    DOPPIO_REQUIRE(mean_.shape() == picture,
                   "the mean in {} is {}, but the picture is {}. Compute the mean of these "
                   "pictures, or use mean_value.",
                   param_.mean_file(), mean_.shape(), picture);
  } else {
    DOPPIO_REQUIRE(mean_.size(0) == 1 || mean_.size(0) == picture[0],
                   "there are {} mean_value for {}. Give one for each, or one for all.",
                   mean_.size(0), Counted(picture[0], "channel"));
  }
  return crop == 0 ? item : item.With(item.rank() - 2, crop).With(item.rank() - 1, crop);
}

void Transformation::Apply(const Tensor& item, Random random, const Tensor& result) const {
  const Shape shape = ResultShape(item.shape());
  DOPPIO_REQUIRE(shape == result.shape(),
                 "it gives {}, where the batch holds items of {}. Resize the pictures, crop them "
                 "with crop_size, or use a batch_size of 1.",
                 shape, result.shape());
  Tensor picture = item.Reshape(PictureShape(item.shape()));
  Tensor mean = mean_.Broadcast(picture.shape());
  const bool mirror = random.Below(2) == 1 && param_.mirror();
  if (const int64_t crop = param_.crop_size()) {
    for (const int axis : {1, 2}) {
      const int64_t spare = picture.size(axis) - crop;
      const int64_t start = phase_ == TRAIN ? random.Below(spare + 1) : spare / 2;
      picture = picture.Slice(axis, start, crop);
      mean = mean.Slice(axis, start, crop);
    }
  }
  Normalize(picture, mean, param_.scale(), mirror, result.Reshape(picture.shape()));
}

}  // namespace caffe
