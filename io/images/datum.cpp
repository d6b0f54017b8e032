#include "base/check.hpp"
#include "base/tensor.hpp"
#include "base/threads.hpp"
#include "io/image.hpp"
#include "io/images/codecs.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

Tensor BytesAs(const Shape& shape, const void* bytes) {
  return Tensor::Borrow(const_cast<void*>(bytes), shape, ElementType::kUint8);
}

// The pixels with a record's axes: (channel, row, column).
Tensor PlanesOf(const Image& image) {
  return BytesAs({image.height, image.width, image.channels}, image.pixels.data())
      .Permute({2, 0, 1});
}

}  // namespace

Image ImageOf(const Datum& datum, ColorMode mode) {
  if (datum.encoded()) {
    return DecodeRecord(datum.data(), mode);
  }
  const Shape shape = {datum.channels(), datum.height(), datum.width()};
  DOPPIO_REQUIRE(shape.count() == static_cast<int64_t>(datum.data().size()),
                 "a record of {} needs {} bytes to be an image, but has {}.", shape, shape.count(),
                 datum.data().size());
  Image image(datum.height(), datum.width(), datum.channels());
  const SerialScope serial;
  PlanesOf(image).CopyFrom(BytesAs(shape, datum.data().data()));
  return image;
}

void ToDatum(const Image& image, Datum* datum) {
  datum->set_channels(image.channels);
  datum->set_height(image.height);
  datum->set_width(image.width);
  datum->set_encoded(false);
  datum->clear_float_data();
  datum->mutable_data()->resize(image.pixels.size());
  const Tensor planes = PlanesOf(image);
  const SerialScope serial;
  BytesAs(planes.shape(), datum->mutable_data()->data()).CopyFrom(planes);
}

}  // namespace caffe
