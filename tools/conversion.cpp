#include "tools/conversion.hpp"

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/idx.hpp"
#include "tools/terminal/progress_bar.hpp"

DEFINE_string(backend, "lmdb", "The kind of database: lmdb or leveldb");

namespace caffe {

InMemoryImages ReadMnist(const std::string& images_path, const std::string& labels_path) {
  const Tensor images = ReadIdx(images_path);
  const Tensor labels = ReadIdx(labels_path);
  DOPPIO_REQUIRE(images.rank() == 3 && images.type() == ElementType::kUint8 && images.count() > 0,
                 "{}: it holds {} of {}, not images of bytes. Give the images first, then the "
                 "labels.",
                 images_path, images.shape(), NameOf(images.type()));
  DOPPIO_REQUIRE(labels.shape() == Shape{images.size(0)},
                 "{}: it holds {} values, not a label for each of the {} images in {}.",
                 labels_path, labels.shape(), images.size(0), images_path);
  return {images.Reshape({images.size(0), 1, images.size(1), images.size(2)}),
          labels.To(ElementType::kInt32)};
}

Datum RecordOf(const InMemoryImages& set, int64_t index) {
  const Tensor image = set.images.Slice(0, index, 1);
  Datum datum;
  datum.set_channels(image.size(1));
  datum.set_height(image.size(2));
  datum.set_width(image.size(3));
  datum.set_data(image.raw_data(), image.bytes());
  datum.set_label(set.labels.data<int32_t>()[index]);
  return datum;
}

void PutNumbered(db::Writer* writer, int64_t count, int digits,
                 FunctionRef<Datum(int64_t)> record) {
  ProgressBar progress("Converting", count);
  for (int64_t i = 0; i < count; ++i) {
    writer->Put(fmt::format("{:0{}}", i, digits), record(i));
    progress.Update(i + 1);
  }
}

void FinishDatabase(db::Writer* writer, const std::string& path, int64_t count) {
  writer->Commit();
  fmt::print("Wrote {} to {}.\n", Counted(count, "record"), path);
}

}  // namespace caffe
