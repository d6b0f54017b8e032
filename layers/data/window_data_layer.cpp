#include "layers/data/window_data_layer.hpp"

#include "base/check.hpp"
#include "data/window_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void WindowDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const LayerParameter& layer = this->layer_param_;
  const TransformationParameter& transform = layer.transform_param();
  DOPPIO_REQUIRE(
      transform.scale() == 1 || transform.scale() == layer.window_data_param().scale(),
      "as in Caffe, it cannot apply the scale in transform_param, or any scale in an old "
      "`layers` block. Put it in the window_data_param of a `layer` block, or remove it "
      "to get Caffe's numbers.");
  DOPPIO_REQUIRE(transform.std_value().empty() && !transform.rgb() &&
                     transform.resize_shorter() == 0 && !transform.has_random_resized_crop() &&
                     !transform.has_color_jitter() && !transform.has_random_erasing(),
                 "of transform_param it applies only crop_size, mirror and the mean. Remove the "
                 "rest.");
  const Tensor mean = this->data_transformer_->transformation()->mean();
  // The source applies the transform_param itself.
  this->data_transformer_.reset(new DataTransformer<Dtype>({}, this->phase_));
  this->ReadFrom(std::make_unique<WindowSource>(layer, mean, this->random().Fork()),
                 layer.window_data_param().batch_size(), top);
}

DOPPIO_LAYER(WindowData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource);
DOPPIO_READS_BLOCKS(WindowData, "transform_param");

}  // namespace caffe
