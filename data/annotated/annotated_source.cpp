#include "data/annotated/annotated_source.hpp"

#include <climits>
#include <memory>

#include "base/check.hpp"
#include "data/annotated/objects.hpp"

namespace caffe {
namespace {

std::shared_ptr<AnnotatedDatum> AnnotatedDatumAt(db::Cursor* cursor, const std::string& place) {
  const db::View bytes = cursor->value_view();
  auto record = std::make_shared<AnnotatedDatum>();
  DOPPIO_REQUIRE(
      bytes.size <= INT_MAX && record->ParseFromArray(bytes.data, static_cast<int>(bytes.size)) &&
          !record->datum().data().empty(),
      "{}: it is damaged, or is not an AnnotatedDatum. Make the database with convert_annoset.",
      place);
  return record;
}

}  // namespace

AnnotatedSource::AnnotatedSource(const LayerParameter& layer, ElementType type, Random stream)
    : DatabaseSource(layer.data_param(), layer.source_location().file(), ColorMode::kUnchanged,
                     stream.ForkAt(0)),
      augmentation_(layer, type),
      draws_(stream.ForkAt(1)),
      has_boxes_(layer.annotated_data_param().has_anno_type() ||
                 AnnotatedDatumAt(cursor(), path())->has_type()) {}

Record AnnotatedSource::Read(int64_t position) const {
  Record record;
  record.place = fmt::format("{}: record {:?}", path(), cursor()->key());
  record.costly = true;
  record.decode = [this, position, stored = AnnotatedDatumAt(cursor(), record.place)] {
    AnnotatedObjects objects = ObjectsOf(*stored);
    const Tensor image = augmentation_.Apply(ImageOf(stored->datum(), augmentation_.color_mode()),
                                             &objects, draws_.ForkAt(position));
    return Example{image, has_boxes_
                              ? ListOf(objects)
                              : Tensor::Full({}, ElementType::kInt32, stored->datum().label())};
  };
  return record;
}

}  // namespace caffe
