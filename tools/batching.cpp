#include "tools/batching.hpp"

#include <set>

#include "framework/registry.hpp"

namespace caffe {
namespace {

// With its options, given bottoms that have the items on their first axis. An axis that is counted
// from the end may be that one.
bool KeepsItemsApart(const LayerParameter& layer, Phase phase) {
  static const std::set<string> kAlways = {
      "AbsVal",  "Axpy",  "BNLL",      "Clip",           "ELU",
      "Exp",     "GELU",  "GroupNorm", "HardSwish",      "Interp",
      "Log",     "LRN",   "MVN",       "Normalize",      "Power",
      "PReLU",   "ReLU",  "ReLU6",     "ShuffleChannel", "Sigmoid",
      "Silence", "Split", "Swish",     "TanH",           "Threshold",
      "Upsample"};
  const auto broadcasts_within_items = [&](int axis) {
    return layer.bottom_size() == 1 ? axis > 0 : axis == 0;
  };
  const auto frees_first_axis = [](const BlobShape& shape) {
    return shape.dim().empty() || shape.dim(0) == 0;
  };
  const BatchNormParameter& norm = layer.batch_norm_param();
  const ReshapeParameter& reshape = layer.reshape_param();
  const auto& order = layer.permute_param().order();
  const bool convolves_items = layer.convolution_param().axis() > 0;
  const map<string, bool> by_options = {
      {"ArgMax", !layer.argmax_param().has_axis() || layer.argmax_param().axis() > 0},
      {"BatchNorm", norm.has_use_global_stats() ? norm.use_global_stats() : phase == TEST},
      {"Bias", broadcasts_within_items(layer.bias_param().axis())},
      {"Concat", layer.concat_param().axis() > 0 && layer.concat_param().concat_dim() > 0},
      {"Convolution", convolves_items},
      {"ConvolutionDepthwise", convolves_items},
      {"Crop", layer.crop_param().axis() > 0},
      {"Deconvolution", convolves_items},
      {"DepthwiseConvolution", convolves_items},
      {"Dropout", phase == TEST && !layer.dropout_param().sample_weights_test()},
      {"Eltwise", !layer.eltwise_param().broadcast()},
      {"Flatten", layer.flatten_param().axis() > 0},
      {"InnerProduct", layer.inner_product_param().axis() > 0},
      {"Input", frees_first_axis(layer.input_param().required_shape())},
      {"Permute", order.empty() || order[0] == 0},
      {"Pooling", layer.pooling_param().pool() != PoolingParameter::STOCHASTIC},
      {"Reshape", reshape.axis() > 0 || (reshape.axis() == 0 && !reshape.shape().dim().empty() &&
                                         frees_first_axis(reshape.shape()))},
      {"Scale", broadcasts_within_items(layer.scale_param().axis())},
      {"Slice", layer.slice_param().axis() > 0 && layer.slice_param().slice_dim() > 0},
      {"Softmax", layer.softmax_param().axis() > 0},
      {"Tile", layer.tile_param().axis() > 0}};
  const string& type = layer.type();
  return LayerRegistry<float>::Has(type, kBuiltIn) &&
         (kAlways.count(type) > 0 || (by_options.count(type) > 0 && by_options.at(type)));
}

bool RestatesBatch(const ReshapeParameter& reshape, int64_t batch) {
  return reshape.axis() == 0 && reshape.num_axes() != 0 && !reshape.shape().dim().empty() &&
         reshape.shape().dim(0) == batch;
}

}  // namespace

bool PrepareForBatches(int64_t declared_batch, NetParameter* net) {
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (RestatesBatch(layer.reshape_param(), declared_batch)) {
      layer.mutable_reshape_param()->mutable_shape()->set_dim(0, 0);
    }
    if (!KeepsItemsApart(layer, layer.has_phase() ? layer.phase() : net->state().phase())) {
      return false;
    }
  }
  return true;
}

}  // namespace caffe
