#include "data/annotated/augmentation.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "data/annotated/distortion.hpp"
#include "data/annotated/resizing.hpp"
#include "data/chance.hpp"
#include "data/image_tensor.hpp"

namespace caffe {
namespace {

constexpr float kGreatestExpansion = 100;

TransformationParameter OnlyLevels(TransformationParameter param) {
  param.clear_crop_size();
  param.clear_crop_h();
  param.clear_crop_w();
  param.clear_mirror();
  param.clear_resize_shorter();
  param.clear_random_resized_crop();
  param.clear_resize_param();
  param.clear_noise_param();
  param.clear_distort_param();
  param.clear_expand_param();
  param.clear_emit_constraint();
  return param;
}

// The whole pixels for `crop`, which is in fractions of `canvas`; at least one.
Window PixelsOf(const Box& crop, const Window& canvas) {
  const Box exact =
      Scaled(crop, static_cast<float>(canvas.width), static_cast<float>(canvas.height));
  return {canvas.top + std::min(static_cast<int>(exact.ymin), canvas.height - 1),
          canvas.left + std::min(static_cast<int>(exact.xmin), canvas.width - 1),
          std::max(static_cast<int>(exact.height()), 1),
          std::max(static_cast<int>(exact.width()), 1)};
}

}  // namespace

Augmentation::Augmentation(const LayerParameter& layer, ElementType type)
    : transform_(layer.transform_param()),
      samplers_(layer.annotated_data_param()),
      phase_(layer.phase()),
      levels_(OnlyLevels(transform_), phase_, type, layer.source_location().file()) {
  DOPPIO_REQUIRE(!transform_.has_noise_param(), "noise_param is not supported. Remove it.");
  DOPPIO_REQUIRE(transform_.resize_shorter() == 0 && !transform_.has_random_resized_crop(),
                 "the boxes would not follow resize_shorter or random_resized_crop. Use "
                 "resize_param and batch_sampler.");
  DOPPIO_REQUIRE((transform_.crop_h() > 0) == (transform_.crop_w() > 0),
                 "crop_h is {} and crop_w is {}. Give both, or neither.", transform_.crop_h(),
                 transform_.crop_w());
  const float ratio = transform_.expand_param().max_expand_ratio();
  DOPPIO_REQUIRE(ratio >= 1 && ratio <= kGreatestExpansion,
                 "max_expand_ratio is {}, but must be from 1 to {}.", ratio, kGreatestExpansion);
  CheckSamplers(samplers_);
  CheckDistortion(transform_.distort_param());
  if (transform_.has_resize_param()) {
    CheckResizing(transform_.resize_param());
  }
}

Tensor Augmentation::Apply(Image image, AnnotatedObjects* objects, Random random) const {
  Distort(transform_.distort_param(), &random, &image);
  image = ExpandAndSample(std::move(image), objects, &random);
  if (transform_.has_resize_param()) {
    const Box area = ImageArea(transform_.resize_param(), image.height, image.width);
    Follow(RelativeTo(kWholeImageBox, area), objects);
    image = Resized(image, transform_.resize_param(), &random);
  }
  const Tensor pixels = ImageTensorOver(image);
  const Tensor tensor = Tensor::Empty(pixels.shape(), levels_.type());
  levels_.Apply(pixels, random, tensor);
  return CropAndMirror(tensor, objects, &random);
}

Window Augmentation::Expansion(const Image& image, Random* random) const {
  const ExpansionParameter& param = transform_.expand_param();
  const double ratio =
      Happens(param.prob(), random) ? Between(1, param.max_expand_ratio(), random) : 1;
  const auto height = static_cast<int>(image.height * ratio);
  const auto width = static_cast<int>(image.width * ratio);
  const auto above = static_cast<int>(random->Below(height - image.height + 1));
  const auto beside = static_cast<int>(random->Below(width - image.width + 1));
  return {-above, -beside, height, width};
}

// Only the part of the canvas that the crop shows is ever painted.
Image Augmentation::ExpandAndSample(Image image, AnnotatedObjects* objects, Random* random) const {
  const Window canvas = Expansion(image, random);
  const AnnotatedObjects on_canvas =
      ObjectsInCrop(canvas.Within(image.height, image.width), *objects, nullptr);
  const Window crop = PixelsOf(SampleCrop(samplers_, on_canvas, random), canvas);
  Follow(crop.Within(image.height, image.width), objects);
  if (crop.top == 0 && crop.left == 0 && crop.height == image.height && crop.width == image.width) {
    return image;
  }
  const auto& mean = transform_.mean_value();
  return Cut(image, crop, {ResizeParameter::CONSTANT, {mean.begin(), mean.end()}});
}

Tensor Augmentation::CropAndMirror(const Tensor& tensor, AnnotatedObjects* objects,
                                   Random* random) const {
  const auto span = [&](int axis, int64_t own) {
    const int64_t size = tensor.size(axis);
    const int64_t given = transform_.crop_size() > 0 ? transform_.crop_size() : own;
    DOPPIO_REQUIRE(given <= size, "a crop of {} is too large for an image of {}.", given,
                   tensor.shape().Sub(1));
    const int64_t spare = given > 0 ? size - given : 0;
    const int64_t start = phase_ == TRAIN ? random->Below(spare + 1) : spare / 2;
    return std::pair<int, int>(start, size - spare);
  };
  const auto [top, height] = span(1, transform_.crop_h());
  const auto [left, width] = span(2, transform_.crop_w());
  Follow(Window{top, left, height, width}.Within(static_cast<int>(tensor.size(1)),
                                                 static_cast<int>(tensor.size(2))),
         objects);
  const Tensor rows = tensor.Slice(1, top, height);
  if (!transform_.mirror() || Happens(0.5, random)) {
    return rows.Slice(2, left, width);
  }
  for (AnnotatedObject& object : *objects) {
    object.box = {1 - object.box.xmax, object.box.ymin, 1 - object.box.xmin, object.box.ymax};
  }
  return rows.Every(2, left + width - 1, -1, width);
}

void Augmentation::Follow(const Box& frame, AnnotatedObjects* objects) const {
  *objects = ObjectsInCrop(
      frame, *objects, transform_.has_emit_constraint() ? &transform_.emit_constraint() : nullptr);
}

}  // namespace caffe
