#include "data/picture.hpp"

#include <utility>
#include <vector>

#include "base/check.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

Tensor ChannelsFirst(const Image& image, std::shared_ptr<void> owner) {
  return Tensor::Borrow(const_cast<uint8_t*>(image.pixels.data()),
                        {image.height, image.width, image.channels}, ElementType::kUint8,
                        std::move(owner))
      .Permute({2, 0, 1});
}

}  // namespace

Tensor PictureOver(const Image& image) { return ChannelsFirst(image, nullptr); }

Tensor PictureOf(Image image) {
  const auto owner = std::make_shared<Image>(std::move(image));
  return ChannelsFirst(*owner, owner);
}

Image ImageFrom(const Tensor& picture) {
  const std::vector<int> sizes = picture.shape().ToInts();
  Image image(sizes[1], sizes[2], sizes[0]);
  PictureOver(image).CopyFrom(picture);
  return image;
}

Tensor PictureOf(const Datum& datum, ColorMode mode, std::shared_ptr<void> owner) {
  if (datum.encoded()) {
    return PictureOf(ImageOf(datum, mode));
  }
  const Shape shape = {datum.channels(), datum.height(), datum.width()};
  const bool bytes = !datum.data().empty();
  const int64_t stored = bytes ? datum.data().size() : datum.float_data_size();
  DOPPIO_REQUIRE(shape.count() > 0 && shape.count() <= stored,
                 "it says that it is {} (channels x height x width), and holds {} values.", shape,
                 stored);
  const void* values = datum.float_data().data();
  return Tensor::Borrow(const_cast<void*>(bytes ? datum.data().data() : values), shape,
                        bytes ? ElementType::kUint8 : ElementType::kFloat32, std::move(owner));
}

}  // namespace caffe
