#include "data/window_source.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/visit_type.hpp"
#include "data/image_tensor.hpp"
#include "data/normalize.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

// On one axis: the pixels `from` of an image become `size` pixels of the crop, from `offset` on.
struct Placement {
  Extent from;
  int64_t offset;
  int64_t size;
};

int64_t LengthOf(const Extent& extent) { return int64_t{extent.last} - extent.first + 1; }

// Widens `window` about its centre to `length` and the context, and cuts it to the image. What was
// cut off stays empty in the crop. Computed in the layer's type, since Caffe's rounding follows it.
template <typename Real>
Placement WithContext(const Extent& window, int64_t length, int image_size, int crop, int pad,
                      bool mirror) {
  const Real centre = window.first + static_cast<Real>(LengthOf(window)) / 2;
  const Real reach = static_cast<Real>(length) / 2 * (static_cast<Real>(crop) / (crop - 2 * pad));
  const int64_t first = std::llround(centre - reach);
  const int64_t last = std::llround(centre + reach);
  const Extent inside = {static_cast<int>(std::clamp<int64_t>(first, 0, image_size)),
                         static_cast<int>(std::clamp<int64_t>(last, -1, image_size - 1))};
  const Real scale = static_cast<Real>(crop) / (last - first + 1);
  const int64_t offset = std::llround((mirror ? last - inside.last : inside.first - first) * scale);
  return {inside, offset, std::min<int64_t>(std::llround(LengthOf(inside) * scale), crop - offset)};
}

bool Fits(const Placement& placement, int image_size) {
  return placement.from.first >= 0 && placement.from.last < image_size &&
         LengthOf(placement.from) > 0 && placement.size > 0;
}

Image PartOf(const Image& image, const Extent& rows, const Extent& columns) {
  Image part(LengthOf(rows), LengthOf(columns), image.channels);
  for (int y = 0; y < part.height; ++y) {
    std::copy_n(image.row(rows.first + y) + static_cast<size_t>(columns.first) * image.channels,
                part.row_size(), part.row(y));
  }
  return part;
}

void FlipLeftToRight(Image* image) {
  const size_t channels = image->channels;
  for (int y = 0; y < image->height; ++y) {
    uint8_t* left = image->row(y);
    uint8_t* right = left + image->row_size() - channels;
    for (; left < right; left += channels, right -= channels) {
      std::swap_ranges(left, left + channels, right);
    }
  }
}

// The middle of a mean image, or the mean values, as (channels, crop, crop).
Tensor MeanOfCrop(const Tensor& mean, bool is_image, int64_t channels, int64_t crop) {
  const Shape shape = {channels, crop, crop};
  DOPPIO_REQUIRE(is_image ? mean.size(0) == channels && std::min(mean.size(1), mean.size(2)) >= crop
                          : mean.size(0) == channels || mean.size(0) == 1,
                 "the mean is {}, which does not cover a window of {}.", mean.shape(), shape);
  if (!is_image) {
    return mean.Broadcast(shape);
  }
  // Caffe takes the margin of the width for both axes.
  const int64_t left = (mean.size(2) - crop) / 2;
  return mean.Slice(1, std::min(left, mean.size(1) - crop), crop).Slice(2, left, crop);
}

void CheckWindowOptions(const WindowDataParameter& param, int64_t crop) {
  DOPPIO_REQUIRE(crop > 0, "it needs a crop_size in transform_param: the side of a warped window.");
  DOPPIO_REQUIRE(2 * int64_t{param.context_pad()} < crop,
                 "a context_pad of {} on each side leaves nothing of a crop_size of {}.",
                 param.context_pad(), crop);
  DOPPIO_REQUIRE(param.fg_fraction() >= 0 && param.fg_fraction() <= 1,
                 "fg_fraction is {}. Set it between 0 and 1.", param.fg_fraction());
  DOPPIO_REQUIRE(param.crop_mode() == "warp" || param.crop_mode() == "square",
                 "crop_mode is \"{}\". Use \"warp\" or \"square\".", param.crop_mode());
}

}  // namespace

WindowSource::WindowSource(const LayerParameter& layer, const Tensor& mean, Random stream)
    : param_(layer.window_data_param()),
      crop_size_(layer.transform_param().crop_size()),
      mirror_(layer.transform_param().mirror()),
      stream_(stream) {
  CheckWindowOptions(param_, crop_size_);
  const std::string& definition = layer.source_location().file();
  origin_ = {FindFile(param_.source(), definition), param_.root_folder(), definition};
  WindowFile file = ReadWindowFile(origin_.list);
  images_ = std::move(file.images);
  cached_files_.resize(images_.size());
  mode_ = file.channels == 1 ? ColorMode::kGray : ColorMode::kColor;
  mean_ = MeanOfCrop(mean, layer.transform_param().has_mean_file(), file.channels == 1 ? 1 : 3,
                     crop_size_);
  const int64_t batch_size = param_.batch_size();
  backgrounds_in_a_batch_ = batch_size - static_cast<int64_t>(batch_size * param_.fg_fraction());
  SortWindows(file.windows);
}

void WindowSource::SortWindows(const std::vector<ListedWindow>& windows) {
  for (const ListedWindow& window : windows) {
    if (window.overlap >= param_.fg_threshold()) {
      DOPPIO_REQUIRE(window.label > 0,
                     "{}:{}: a foreground window has the class {}. Number them from 1, as 0 is "
                     "the background.",
                     origin_.list, window.line, window.label);
      foreground_.push_back(window);
    } else if (window.overlap < param_.bg_threshold()) {
      background_.push_back(window);
      background_.back().label = 0;
    } else {
      continue;
    }
    DOPPIO_REQUIRE(LengthOf(window.rows) >= 0 && LengthOf(window.columns) >= 0,
                   "{}:{}: the window ends before it starts. Give x1 y1 x2 y2, not a width and a "
                   "height.",
                   origin_.list, window.line);
  }
  DOPPIO_REQUIRE(!background_.empty() || backgrounds_in_a_batch_ == 0,
                 "{}: no window has an overlap below the bg_threshold of {}. Raise that, or set "
                 "fg_fraction to 1.",
                 origin_.list, param_.bg_threshold());
  DOPPIO_REQUIRE(!foreground_.empty() || backgrounds_in_a_batch_ == param_.batch_size(),
                 "{}: no window has an overlap of the fg_threshold of {} or more. Lower that, or "
                 "set fg_fraction to 0.",
                 origin_.list, param_.fg_threshold());
}

Record WindowSource::Fetch(int64_t position) {
  Random random = stream_.ForkAt(position);
  const std::vector<ListedWindow>& windows =
      position % param_.batch_size() < backgrounds_in_a_batch_ ? background_ : foreground_;
  const ListedWindow& window = windows[random.Below(windows.size())];
  const bool mirror = mirror_ && random.Below(2) == 1;
  return {
      fmt::format("{}:{}", origin_.list, window.line),
      [this, &window, mirror] {
        return Example{Warp(window, mirror), Tensor::Full({}, ElementType::kInt32, window.label)};
      },
      true};
}

Image WindowSource::ImageAt(size_t index) {
  if (!param_.cache_images()) {
    return ReadImage(FindListedFile(images_[index], origin_), mode_);
  }
  std::unique_lock lock(mutex_);
  std::shared_ptr<const std::string>& file = cached_files_[index];
  if (!file) {
    file = std::make_shared<std::string>(ReadFile(FindListedFile(images_[index], origin_)));
  }
  lock.unlock();
  return At(images_[index], [&] { return DecodeImage(*file, mode_); });
}

Tensor WindowSource::Warp(const ListedWindow& window, bool mirror) {
  const Image image = ImageAt(window.image);
  const bool square = param_.crop_mode() == "square";
  const auto place = [&](const Extent& extent, int image_size, bool flip) {
    if (!square && param_.context_pad() == 0) {
      return Placement{extent, 0, crop_size_};
    }
    const int64_t longer = std::max(LengthOf(window.rows), LengthOf(window.columns));
    return VisitReal(mean_.type(), [&](auto zero) {
      return WithContext<decltype(zero)>(extent, square ? longer : LengthOf(extent), image_size,
                                         crop_size_, param_.context_pad(), flip);
    });
  };
  const Placement rows = place(window.rows, image.height, false);
  const Placement columns = place(window.columns, image.width, mirror);
  DOPPIO_REQUIRE(Fits(rows, image.height) && Fits(columns, image.width),
                 "the window from ({}, {}) to ({}, {}) is not inside {}, which is {} wide and {} "
                 "high.",
                 window.columns.first, window.rows.first, window.columns.last, window.rows.last,
                 images_[window.image], image.width, image.height);
  Image warped = Resize(PartOf(image, rows.from, columns.from), rows.size, columns.size);
  if (mirror) {
    FlipLeftToRight(&warped);
  }
  const auto covered = [&](const Tensor& whole) {
    return whole.Slice(1, rows.offset, rows.size).Slice(2, columns.offset, columns.size);
  };
  Tensor crop = Tensor::Full(mean_.shape(), mean_.type(), 0);
  Normalize(ImageTensorOver(warped), covered(mean_), param_.scale(), false, covered(crop));
  return crop;
}

}  // namespace caffe
