#include "data/annotated/instances_source.hpp"

#include <utility>

#include "base/check.hpp"
#include "data/annotated/objects.hpp"
#include "io/file.hpp"
#include "io/text/lists.hpp"

namespace caffe {
namespace {

Instances InstancesOf(const DetectionDataParameter& param, const std::string& definition) {
  DOPPIO_REQUIRE(!param.source().empty(), "it needs a source: a file of instances, as COCO's.");
  const ListOrigin origin = {FindFile(param.source(), definition), param.root_folder(), definition};
  Instances instances = ReadInstances(origin.list);
  DOPPIO_REQUIRE(!instances.images.empty(), "{}: it lists no images.", origin.list);
  for (AnnotatedImage& image : instances.images) {
    image.path = At(origin.list, [&] { return FindListedFile(image.path, origin); });
  }
  return instances;
}

}  // namespace

InstancesSource::InstancesSource(const LayerParameter& layer, ElementType type, Random stream)
    : augmentation_(layer, type),
      instances_(InstancesOf(layer.detection_data_param(), layer.source_location().file())),
      order_(listed_records(), layer.detection_data_param().shuffle(), stream.ForkAt(0)),
      draws_(stream.ForkAt(1)) {}

Record InstancesSource::Fetch(int64_t position) {
  return RecordOf(instances_.images[order_.ItemAt(position)], position);
}

// In the stored order, so that a net's shapes at set-up do not depend on the seed.
Record InstancesSource::Peek(int64_t position) {
  return RecordOf(instances_.images[position % listed_records()], position);
}

std::vector<int64_t> InstancesSource::ShuffledCounts() {
  return std::vector<int64_t>(order_.shuffles() ? 1 : 0, listed_records());
}

Record InstancesSource::RecordOf(const AnnotatedImage& image, int64_t position) const {
  const auto decode = [this, &image, position] {
    const bool is_gray = augmentation_.color_mode() == ColorMode::kGray;
    Image pixels =
        DecodeImage(ReadFile(image.path), is_gray ? ColorMode::kGray : ColorMode::kColor);
    AnnotatedObjects objects = ObjectsOf(ToAnnotatedDatum(
        image.annotations, static_cast<float>(pixels.height), static_cast<float>(pixels.width)));
    const Tensor data = augmentation_.Apply(std::move(pixels), &objects, draws_.ForkAt(position));
    return Example{data, ListOf(objects)};
  };
  return {image.path, decode, /*costly=*/true};
}

}  // namespace caffe
