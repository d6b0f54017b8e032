#include "data/segmentation/segmentation_source.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "data/chance.hpp"
#include "data/image_tensor.hpp"
#include "data/resample.hpp"

namespace caffe {
namespace {

constexpr float kLargestZoom = 16;
constexpr uint8_t kMarginGray = 128;

// Along one axis: an image is resized to `resized`, and `size` pixels from `start` are cut from it.
// They may reach beyond it.
struct Framed {
  int resized;
  int start;
  int size;

  // The pixel of the resized image, or -1 in a margin.
  int ResizedAt(int i) const { return start + i >= 0 && start + i < resized ? start + i : -1; }
  // The pixel of the stored image, which has `stored`, at the centre of that one.
  int StoredAt(int i, int stored) const {
    return static_cast<int>((2 * int64_t{start + i} + 1) * stored / (2 * int64_t{resized}));
  }
};

// Without `random`, the cut is from the middle.
Framed FrameAxis(int side, double zoom, int crop, Random* random) {
  const int resized = std::max(static_cast<int>(std::lround(side * zoom)), 1);
  const int size = crop > 0 ? crop : side;
  const int spare = resized - size;
  if (random == nullptr) {
    return {resized, spare / 2, size};
  }
  return {resized, std::min(spare, 0) + static_cast<int>(random->Below(std::abs(spare) + 1)), size};
}

void CheckOptions(const SegmentationDataParameter& param,
                  const TransformationParameter& transform) {
  DOPPIO_REQUIRE((param.new_height() == 0) == (param.new_width() == 0),
                 "new_height is {} and new_width is {}. Give both, or neither.", param.new_height(),
                 param.new_width());
  DOPPIO_REQUIRE(
      std::max({param.new_height(), param.new_width(), transform.crop_size()}) <= kLongestPairSide,
      "new_height, new_width and crop_size must be at most {}.", kLongestPairSide);
  DOPPIO_REQUIRE(param.min_zoom() > 0 && param.min_zoom() <= param.max_zoom() &&
                     param.max_zoom() <= kLargestZoom,
                 "min_zoom is {} and max_zoom is {}, but they must be in that order, above 0 and "
                 "at most {}.",
                 param.min_zoom(), param.max_zoom(), kLargestZoom);
  DOPPIO_REQUIRE(transform.resize_shorter() == 0 && !transform.has_random_resized_crop(),
                 "it takes no resize_shorter or random_resized_crop. Use new_height, new_width, "
                 "min_zoom and max_zoom in segmentation_data_param.");
}

}  // namespace

SegmentationSource::SegmentationSource(const LayerParameter& layer, Phase phase, Random stream)
    : PairListSource(OriginOf(layer, layer.segmentation_data_param()),
                     layer.segmentation_data_param().shuffle(), /*rand_skip=*/0, stream),
      param_(layer.segmentation_data_param()),
      transform_(layer.transform_param()),
      phase_(phase),
      coding_(param_) {
  CheckOptions(param_, transform_);
}

Example SegmentationSource::Read(const ListedPair& pair, Random random) const {
  const Image stored =
      ReadImage(Find(pair.image), transform_.force_gray() ? ColorMode::kGray : ColorMode::kColor);
  const std::string mask_path = Find(pair.annotation);
  const Mask mask = ReadMask(mask_path);
  RequireSizeOfImage(mask, mask_path, stored);

  const bool trains = phase_ == TRAIN;
  const bool mirror = trains && transform_.mirror() && Happens(0.5, &random);
  const double zoom =
      trains ? std::exp(Between(std::log(param_.min_zoom()), std::log(param_.max_zoom()), &random))
             : 1;
  const auto frame = [&](uint32_t new_side, int side) {
    return FrameAxis(new_side > 0 ? static_cast<int>(new_side) : side, zoom,
                     static_cast<int>(transform_.crop_size()), trains ? &random : nullptr);
  };
  const Framed rows = frame(param_.new_height(), stored.height);
  const Framed columns = frame(param_.new_width(), stored.width);

  const Image resized = Resample(ImageTensorOver(stored), rows.resized, columns.resized);
  Image image(rows.size, columns.size, stored.channels);
  std::fill(image.pixels.begin(), image.pixels.end(), kMarginGray);
  std::vector<int32_t> labels(static_cast<size_t>(rows.size) * columns.size, param_.ignore_label());
  At(mask_path, [&] {
    for (int y = 0; y < rows.size; ++y) {
      for (int x = 0; x < columns.size && rows.ResizedAt(y) >= 0; ++x) {
        if (const ptrdiff_t column = columns.ResizedAt(x); column >= 0) {
          const size_t to =
              static_cast<size_t>(y) * image.width + (mirror ? image.width - 1 - x : x);
          std::copy_n(resized.row(rows.ResizedAt(y)) + column * image.channels, image.channels,
                      &image.pixels[to * image.channels]);
          labels[to] =
              coding_.LabelAt(mask, rows.StoredAt(y, mask.height), columns.StoredAt(x, mask.width));
        }
      }
    }
  });
  return {ImageTensorOf(std::move(image)),
          Tensor::FromVector({1, rows.size, columns.size}, std::move(labels))};
}

}  // namespace caffe
