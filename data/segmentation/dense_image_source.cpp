#include "data/segmentation/dense_image_source.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "data/chance.hpp"
#include "data/image_tensor.hpp"
#include "data/segmentation/mask_coding.hpp"

namespace caffe {
namespace {

// A run of pixels along one axis, perhaps read from its end.
struct Span {
  int At(int i) const { return start + (is_mirrored ? size - 1 - i : i); }
  Span DividedBy(int factor) const { return {start / factor, size / factor, is_mirrored}; }

  int start;
  int size;
  bool is_mirrored;
};

// `crop` of `side` pixels, or all if that is 0, from a multiple of `step`.
Span RandomSpan(int side, int crop, int step, Random* random) {
  if (crop == 0) {
    return {0, side, false};
  }
  return {step * static_cast<int>(random->Below((side - crop) / step + 1)), crop, false};
}

Image PartOf(const Image& image, const Span& rows, const Span& columns) {
  Image part(rows.size, columns.size, image.channels);
  for (int y = 0; y < rows.size; ++y) {
    uint8_t* to = part.row(y);
    for (int x = 0; x < columns.size; ++x) {
      const ptrdiff_t column = columns.At(x);
      to = std::copy_n(image.row(rows.At(y)) + column * image.channels, image.channels, to);
    }
  }
  return part;
}

// The pixel, of `stored` along an axis, that OpenCV's nearest neighbour shows as each one of
// `span`, once the axis is resized to `resized`.
std::vector<int> NearestPixels(int stored, int resized, const Span& span) {
  const double step = 1 / (static_cast<double>(resized) / stored);
  std::vector<int> pixels(span.size);
  for (int i = 0; i < span.size; ++i) {
    pixels[i] = std::min(static_cast<int>(span.At(i) * step), stored - 1);
  }
  return pixels;
}

// (1, rows, columns).
Tensor LabelsAt(const Mask& mask, const std::vector<int>& rows, const std::vector<int>& columns) {
  const MaskCoding as_stored(SegmentationDataParameter::default_instance());
  std::vector<int32_t> labels;
  labels.reserve(rows.size() * columns.size());
  try {
    for (const int y : rows) {
      for (const int x : columns) {
        labels.push_back(as_stored.LabelAt(mask, y, x));
      }
    }
  } catch (const Error& error) {
    throw error.WithAdvice("That takes a SegmentationData layer.");
  }
  const Shape shape = {1, static_cast<int64_t>(rows.size()), static_cast<int64_t>(columns.size())};
  return Tensor::FromVector(shape, std::move(labels));
}

void CheckDenseOptions(const DenseImageDataParameter& param,
                       const TransformationParameter& transform) {
  DOPPIO_REQUIRE((param.new_height() == 0) == (param.new_width() == 0),
                 "new_height is {} and new_width is {}. Give both, or neither.", param.new_height(),
                 param.new_width());
  DOPPIO_REQUIRE((param.crop_height() == 0) == (param.crop_width() == 0),
                 "crop_height is {} and crop_width is {}. Give both, or neither.",
                 param.crop_height(), param.crop_width());
  DOPPIO_REQUIRE(!transform.force_gray() && !transform.force_color(),
                 "it has force_gray or force_color. Say which in is_color.");
  DOPPIO_REQUIRE(param.label_divide_factor() > 0, "label_divide_factor must be 1 or more.");
  DOPPIO_REQUIRE(std::max({param.new_height(), param.new_width(), param.crop_height(),
                           param.crop_width(), param.label_divide_factor()}) <= kLongestPairSide,
                 "its sizes and label_divide_factor must be at most {}.", kLongestPairSide);
  DOPPIO_REQUIRE(!transform.mirror() && transform.crop_size() == 0 &&
                     transform.resize_shorter() == 0 && !transform.has_random_resized_crop(),
                 "the masks would not follow the mirror, crop or resize of transform_param. Use "
                 "mirror, crop_height, crop_width, new_height and new_width in "
                 "dense_image_data_param.");
}

}  // namespace

DenseImageSource::DenseImageSource(const LayerParameter& layer, Random stream)
    : PairListSource(OriginOf(layer, layer.dense_image_data_param()),
                     layer.dense_image_data_param().shuffle(),
                     layer.dense_image_data_param().rand_skip(), stream),
      param_(layer.dense_image_data_param()) {
  CheckDenseOptions(param_, layer.transform_param());
}

Example DenseImageSource::Read(const ListedPair& pair, Random random) const {
  Image image =
      ReadImage(Find(pair.image), param_.is_color() ? ColorMode::kColor : ColorMode::kGray);
  const std::string mask_path = Find(pair.annotation);
  const Mask mask = ReadMask(mask_path);
  const auto factor = static_cast<int>(param_.label_divide_factor());
  if (param_.new_height() > 0) {
    image = Resize(image, param_.new_height(), param_.new_width());
  } else if (mask.height != image.height / factor || mask.width != image.width / factor) {
    RequireSizeOfImage(mask, mask_path, image);
  }
  const auto crop_height = static_cast<int>(param_.crop_height());
  const auto crop_width = static_cast<int>(param_.crop_width());
  DOPPIO_REQUIRE(crop_height <= image.height && crop_width <= image.width,
                 "crop_height and crop_width are {} and {}, but the image is only {} x {}.",
                 crop_height, crop_width, image.height, image.width);
  const Span rows = RandomSpan(image.height, crop_height, factor, &random);
  Span columns = RandomSpan(image.width, crop_width, factor, &random);
  columns.is_mirrored = param_.mirror() && Happens(0.5, &random);
  DOPPIO_REQUIRE(factor <= std::min(rows.size, columns.size),
                 "label_divide_factor is {}, but the image is only {} x {}.", factor, rows.size,
                 columns.size);
  const Tensor labels = At(mask_path, [&] {
    return LabelsAt(mask, NearestPixels(mask.height, image.height / factor, rows.DividedBy(factor)),
                    NearestPixels(mask.width, image.width / factor, columns.DividedBy(factor)));
  });
  const bool is_whole = crop_height == 0 && !columns.is_mirrored;
  return {ImageTensorOf(is_whole ? std::move(image) : PartOf(image, rows, columns)), labels};
}

}  // namespace caffe
