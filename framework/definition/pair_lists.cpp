#include "framework/definition/pair_lists.hpp"

namespace caffe {

std::optional<SegmentationDataParameter> PairListOptions(const LayerParameter& layer) {
  if (layer.has_segmentation_data_param()) {
    return layer.segmentation_data_param();
  }
  if (!layer.has_dense_image_data_param()) {
    return std::nullopt;
  }
  const DenseImageDataParameter& dense = layer.dense_image_data_param();
  SegmentationDataParameter options;
  options.set_source(dense.source());
  options.set_root_folder(dense.root_folder());
  options.set_batch_size(dense.batch_size());
  options.set_new_height(dense.new_height());
  options.set_new_width(dense.new_width());
  options.set_shuffle(dense.shuffle());
  return options;
}

}  // namespace caffe
