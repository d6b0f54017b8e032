#include "data/image_tensor.hpp"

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

Tensor ImageTensorOver(const Image& image) { return ChannelsFirst(image, nullptr); }

Tensor ImageTensorOf(Image image) {
  const auto owner = std::make_shared<Image>(std::move(image));
  return ChannelsFirst(*owner, owner);
}

Image ImageFrom(const Tensor& tensor) {
  const std::vector<int> sizes = tensor.shape().ToInts();
  Image image(sizes[1], sizes[2], sizes[0]);
  ImageTensorOver(image).CopyFrom(tensor);
  return image;
}

Tensor ImageTensorOf(const Datum& datum, ColorMode mode, std::shared_ptr<void> owner) {
  if (datum.encoded()) {
    return ImageTensorOf(ImageOf(datum, mode));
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
