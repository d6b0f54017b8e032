#include "data/annotated/objects.hpp"

namespace caffe {

AnnotatedObjects ObjectsOf(const AnnotatedDatum& record) {
  AnnotatedObjects objects;
  for (const AnnotationGroup& group : record.annotation_group()) {
    for (const Annotation& annotation : group.annotation()) {
      const NormalizedBBox& box = annotation.bbox();
      objects.push_back({group.group_label(),
                         annotation.instance_id(),
                         {box.xmin(), box.ymin(), box.xmax(), box.ymax()},
                         box.difficult()});
    }
  }
  return objects;
}

Tensor ListOf(const AnnotatedObjects& objects) {
  std::vector<float> rows;
  for (const auto& [label, instance, box, difficult] : objects) {
    rows.insert(rows.end(), {static_cast<float>(label), static_cast<float>(instance), box.xmin,
                             box.ymin, box.xmax, box.ymax, difficult ? 1.0F : 0.0F});
  }
  return Tensor::FromVector({static_cast<int64_t>(objects.size()), 7}, rows);
}

}  // namespace caffe
