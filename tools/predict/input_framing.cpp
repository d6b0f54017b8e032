#include "tools/predict/input_framing.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "data/annotated/resizing.hpp"
#include "data/annotated/window.hpp"
#include "data/image_tensor.hpp"
#include "data/resample.hpp"

namespace caffe {
namespace {

constexpr int kLongestFramedSide = 1 << 16;

FrameSize CheckedSize(uint32_t height, uint32_t width) {
  DOPPIO_REQUIRE((height == 0) == (width == 0) && std::max(height, width) <= kLongestFramedSide,
                 "images cannot be made {} x {}. Give --resize sides from 1 to {}.", height, width,
                 kLongestFramedSide);
  return {static_cast<int>(height), static_cast<int>(width)};
}

// The least size with the proportions of `image` that covers `area`.
FrameSize Covering(const Image& image, FrameSize area, bool as_torchvision) {
  const double factor = std::max(1.0 * area.height / image.height, 1.0 * area.width / image.width);
  DOPPIO_REQUIRE(factor * std::max(image.height, image.width) <= kLongestFramedSide,
                 "an image of {} x {} is too narrow to be enlarged in proportion.", image.height,
                 image.width);
  // torchvision rounds down. The margin keeps a whole number whole.
  const double rounding = as_torchvision ? 1e-9 : 0.5;
  return {static_cast<int>(factor * image.height + rounding),
          static_cast<int>(factor * image.width + rounding)};
}

Image ResizedTo(const Image& image, FrameSize size, bool antialias, bool bicubic) {
  const ResampleFilter filter = bicubic ? ResampleFilter::kBicubic : ResampleFilter::kBilinear;
  return antialias ? Resample(ImageTensorOver(image), size.height, size.width, filter)
                   : Resize(image, size.height, size.width);
}

Image Middle(const Image& image, FrameSize size) {
  DOPPIO_REQUIRE(image.height >= size.height && image.width >= size.width,
                 "the image is {} x {} when {} x {} is to be cropped from it. Enlarge it with "
                 "--resize, or give --crop=false.",
                 image.height, image.width, size.height, size.width);
  return Cut(
      image,
      {(image.height - size.height) / 2, (image.width - size.width) / 2, size.height, size.width},
      {ResizeParameter::CONSTANT, {}});
}

}  // namespace

Framer::Framer(const Preprocessing& preprocessing, FrameSize declared) {
  const TransformationParameter& transform = preprocessing.transform_param();
  stretch_ = CheckedSize(preprocessing.new_height(), preprocessing.new_width());
  cover_ = CheckedSize(transform.resize_shorter(), transform.resize_shorter());
  crop_ = transform.crop_size() > 0 ? CheckedSize(transform.crop_size(), transform.crop_size())
                                    : CheckedSize(transform.crop_h(), transform.crop_w());
  antialias_stretch_ = preprocessing.antialias();
  antialias_cover_ = preprocessing.has_antialias() ? preprocessing.antialias() : cover_.height > 0;
  bicubic_ = preprocessing.bicubic();
  if (transform.has_resize_param()) {
    CheckResizing(fit_.emplace(transform.resize_param()));
  } else if (!preprocessing.has_new_height() && cover_.height == 0) {
    stretch_ = crop_.height > 0 ? FrameSize{0, 0} : declared;
    cover_ = crop_;
  }
}

Image Framer::Apply(Image image, Framing* framing) const {
  framing->original = {image.height, image.width};
  if (stretch_.height > 0) {
    image = ResizedTo(image, stretch_, antialias_stretch_, bicubic_);
  }
  if (cover_.height > 0) {
    image = ResizedTo(image, Covering(image, cover_, antialias_cover_), antialias_cover_, bicubic_);
  }
  Box shown = kWholeImageBox;
  if (fit_) {
    Random unused(0);
    shown = ImageArea(*fit_, image.height, image.width);
    image = Resized(image, *fit_, &unused);
  }
  framing->resized = {static_cast<int>(std::lround(shown.height() * image.height)),
                      static_cast<int>(std::lround(shown.width() * image.width))};
  if (crop_.height > 0) {
    image = Middle(image, crop_);
  }
  framing->input = {image.height, image.width};
  return image;
}

bool Framer::fixes_size() const {
  return crop_.height > 0 || stretch_.height > 0 ||
         (fit_ && fit_->resize_mode() != ResizeParameter::FIT_SMALL_SIZE);
}

}  // namespace caffe
