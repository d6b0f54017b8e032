#include "base/image_format.hpp"

#include "base/check.hpp"

namespace caffe {
namespace {

constexpr int64_t kChannelBlock = 4;

// A view in which axis `from` has become axis `to`, and the others keep their order.
Tensor MoveAxis(Tensor tensor, int from, int to) {
  for (const int step = from < to ? 1 : -1; from != to; from += step) {
    tensor = tensor.SwapAxes(from, from + step);
  }
  return tensor;
}

Tensor ToBlocks(const Tensor& images) {
  DOPPIO_REQUIRE(!images.quantization() || images.quantization()->scales.size() == 1,
                 "NC4HW4 cannot keep several scales. Dequantize the tensor, or take its integers "
                 "with WithoutQuantization.");
  const Shape stored = StoredShape(images.shape(), ImageFormat::kNC4HW4);
  const int last = images.rank();
  Tensor padded = Tensor::Empty(images.shape().With(1, stored[1] * kChannelBlock), images.type());
  if (images.quantization()) {
    padded = padded.WithQuantization(*images.quantization());
  }
  padded.Slice(1, 0, images.size(1)).CopyFrom(images);
  padded.Slice(1, images.size(1), padded.size(1) - images.size(1)).Fill(0);
  const Shape split = stored.Sub(0, 2).Append(kChannelBlock).Append(stored.Sub(2, last));
  return MoveAxis(padded.Reshape(split), 2, last);
}

Tensor FromBlocks(const Tensor& stored) {
  const int last = stored.rank() - 1;
  DOPPIO_REQUIRE(last >= 2 && stored.size(last) == kChannelBlock,
                 "NC4HW4 is stored as N x blocks x H x W x 4, not as {}.", stored.shape());
  const Shape padded = stored.shape().Sub(0, last).With(1, stored.size(1) * kChannelBlock);
  return MoveAxis(stored, last, 2).Clone().Reshape(padded);
}

}  // namespace

Shape StoredShape(const Shape& images, ImageFormat format) {
  DOPPIO_REQUIRE(images.rank() >= 2, "images have the shape N x C x H x W, not {}.", images);
  if (format == ImageFormat::kNHWC) {
    return images.Sub(0, 1).Append(images.Sub(2)).Append(images[1]);
  }
  const int64_t blocks = (images[1] + kChannelBlock - 1) / kChannelBlock;
  return format == ImageFormat::kNCHW ? images : images.With(1, blocks).Append(kChannelBlock);
}

size_t StoredBytes(const Tensor& images, ImageFormat format) {
  return StoredShape(images.shape(), format).count() * SizeOf(images.type());
}

Tensor ToFormat(const Tensor& images, ImageFormat format) {
  const int last = StoredShape(images.shape(), format).rank() - 1;
  if (format == ImageFormat::kNC4HW4) {
    return ToBlocks(images).To(images.type());
  }
  return MoveAxis(images, 1, format == ImageFormat::kNHWC ? last : 1).To(images.type());
}

Tensor FromFormat(const Tensor& stored, ImageFormat format, int64_t channels) {
  DOPPIO_REQUIRE(stored.rank() >= 2, "stored images have two axes or more, not the shape {}.",
                 stored.shape());
  const Tensor images =
      format == ImageFormat::kNC4HW4
          ? FromBlocks(stored)
          : MoveAxis(stored, format == ImageFormat::kNHWC ? stored.rank() - 1 : 1, 1);
  return images.Slice(1, 0, channels == -1 ? images.size(1) : channels);
}

}  // namespace caffe
