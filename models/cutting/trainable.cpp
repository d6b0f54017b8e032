#include "models/cutting/trainable.hpp"

#include "base/check.hpp"
#include "framework/option_blocks.hpp"
#include "io/weights/blob_proto.hpp"
#include "models/families/modules.hpp"

namespace caffe {
namespace {

// Caffe's default momentum of 0.999 leaves sums whose total is near 1000, and which a few hundred
// batches would hardly move.
void RestartStatistics(LayerParameter* layer) {
  layer->mutable_batch_norm_param()->clear_use_global_stats();
  layer->mutable_batch_norm_param()->set_moving_average_fraction(families::kBatchNormMomentum);
  const double total = layer->blobs_size() == 3 ? DataOf(layer->blobs(2)).Item() : 0;
  for (int i = 0; total > 0 && i < 3; ++i) {
    ToBlobProto(families::Times(families::kBatchNormTotal / total, DataOf(layer->blobs(i))),
                Tensor(), layer->mutable_blobs(i));
  }
}

}  // namespace

void TakeWeightsForTraining(const NetParameter& whole, const Survey& survey, NetParameter* layers) {
  auto source = whole.layer().begin();
  for (int i = 0; i < layers->layer_size(); ++i) {
    LayerParameter& layer = *layers->mutable_layer(i);
    while (source->name() != layer.name()) {
      ++source;
    }
    DOPPIO_REQUIRE(survey.weights()[i].empty() || !source->blobs().empty(),
                   "there are no weights for layer \"{}\". Give the file that the net was trained "
                   "into, with --weights.",
                   layer.name());
    DOPPIO_REQUIRE(!layer.has_input_quantization() &&
                       layer.operator_param().op().find("uantizeLinear") == std::string::npos,
                   "layer \"{}\" is quantized. Start from the model as it was before that.",
                   layer.name());
    *layer.mutable_blobs() = source->blobs();
    layer.clear_phase();
    layer.clear_loss_weight();
    if (ReadsBlock(layer.type(), "batch_norm_param")) {
      RestartStatistics(&layer);
    }
  }
}

}  // namespace caffe
