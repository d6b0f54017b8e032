#include "tools/predict/input_framing.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "data/annotated/resizing.hpp"
#include "data/annotated/window.hpp"
#include "data/picture.hpp"
#include "data/resample.hpp"

namespace caffe {
namespace {

constexpr int kLongestFramedSide = 1 << 16;

PictureSize CheckedSize(uint32_t height, uint32_t width) {
  DOPPIO_REQUIRE((height == 0) == (width == 0) && std::max(height, width) <= kLongestFramedSide,
                 "pictures cannot be made {} x {}. Give --resize sides from 1 to {}.", height,
                 width, kLongestFramedSide);
  return {static_cast<int>(height), static_cast<int>(width)};
}

// The least size with the proportions of `picture` that covers `area`.
PictureSize Covering(const Image& picture, PictureSize area, bool as_torchvision) {
  const double factor =
      std::max(1.0 * area.height / picture.height, 1.0 * area.width / picture.width);
  DOPPIO_REQUIRE(factor * std::max(picture.height, picture.width) <= kLongestFramedSide,
                 "a picture of {} x {} is too narrow to be enlarged in proportion.", picture.height,
                 picture.width);
  // torchvision rounds down. The margin keeps a whole number whole.
  const double rounding = as_torchvision ? 1e-9 : 0.5;
  return {static_cast<int>(factor * picture.height + rounding),
          static_cast<int>(factor * picture.width + rounding)};
}

Image ResizedTo(const Image& picture, PictureSize size, bool antialias, bool bicubic) {
  const ResampleFilter filter = bicubic ? ResampleFilter::kBicubic : ResampleFilter::kBilinear;
  return antialias ? Resample(PictureOver(picture), size.height, size.width, filter)
                   : Resize(picture, size.height, size.width);
}

Image Middle(const Image& picture, PictureSize size) {
  DOPPIO_REQUIRE(picture.height >= size.height && picture.width >= size.width,
                 "the picture is {} x {} when {} x {} is to be cropped from it. Enlarge it with "
                 "--resize, or give --crop=false.",
                 picture.height, picture.width, size.height, size.width);
  return Cut(picture,
             {(picture.height - size.height) / 2, (picture.width - size.width) / 2, size.height,
              size.width},
             {ResizeParameter::CONSTANT, {}});
}

}  // namespace

Framer::Framer(const Preprocessing& preprocessing, PictureSize declared) {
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
    stretch_ = crop_.height > 0 ? PictureSize{0, 0} : declared;
    cover_ = crop_;
  }
}

Image Framer::Apply(Image picture, Framing* framing) const {
  framing->original = {picture.height, picture.width};
  if (stretch_.height > 0) {
    picture = ResizedTo(picture, stretch_, antialias_stretch_, bicubic_);
  }
  if (cover_.height > 0) {
    picture =
        ResizedTo(picture, Covering(picture, cover_, antialias_cover_), antialias_cover_, bicubic_);
  }
  Box shown = kWholePicture;
  if (fit_) {
    Random unused(0);
    shown = PictureArea(*fit_, picture.height, picture.width);
    picture = Resized(picture, *fit_, &unused);
  }
  framing->resized = {static_cast<int>(std::lround(shown.height() * picture.height)),
                      static_cast<int>(std::lround(shown.width() * picture.width))};
  if (crop_.height > 0) {
    picture = Middle(picture, crop_);
  }
  framing->input = {picture.height, picture.width};
  return picture;
}

bool Framer::fixes_size() const {
  return crop_.height > 0 || stretch_.height > 0 ||
         (fit_ && fit_->resize_mode() != ResizeParameter::FIT_SMALL_SIZE);
}

}  // namespace caffe
