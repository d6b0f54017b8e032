#include "python/native/pickling.hpp"

#include <limits>
#include <memory>
#include <utility>

#include "base/check.hpp"
#include "framework/packed_weights.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe::python {
namespace {

// ToProto has stored the real numbers that such weights stand for.
void KeepInt8(const vector<shared_ptr<Blob<float>>>& weights, LayerParameter* stored) {
  const auto packed = weights.empty() ? nullptr : PackedWeightsOf(weights[0]->data().get());
  if (packed == nullptr || packed->input().type != ElementType::kUint8) {
    return;
  }
  const auto* const filters = dynamic_cast<const kernels::QuantizedWeights*>(packed.get());
  DOPPIO_REQUIRE(filters != nullptr,
                 "layer \"{}\" has transposed weights in int8, which cannot be pickled. Build the "
                 "net in each worker process.",
                 stored->name());
  stored->mutable_blobs(0)->Clear();
  ToBlobProto(filters->Integers().WithQuantization(filters->of_weights()), Tensor(),
              stored->mutable_blobs(0));
  const Quantization input = {{packed->input().scale}, {packed->input().zero_point}, 0};
  ToQuantizationProto(input, stored->mutable_input_quantization());
}

}  // namespace

string Serialize(const NetHandle& handle) {
  const Net<float>& net = *handle.net;
  NetParameter stored;
  net.ToProto(&stored);
  for (int i = 0; i < stored.layer_size(); ++i) {
    LayerParameter& layer = *stored.mutable_layer(i);
    *layer.mutable_source_location() = net.layers()[i]->layer_param().source_location();
    layer.clear_include();
    layer.clear_exclude();
    KeepInt8(net.layers()[i]->blobs(), &layer);
  }
  stored.mutable_state()->set_phase(net.phase());
  stored.set_precision(net.precision());
  stored.set_force_backward(handle.forces_backward);
  DOPPIO_REQUIRE(stored.ByteSizeLong() <= std::numeric_limits<int>::max(),
                 "a net of over 2 GB cannot be pickled. Build it in each worker process.");
  return stored.SerializeAsString();
}

NetHandle Deserialize(const string& bytes) {
  NetParameter definition;
  DOPPIO_REQUIRE(definition.ParseFromString(bytes), "this is not a NetParameter.");
  vector<LayerWeights> weights = WeightsOf(definition);
  for (LayerParameter& layer : *definition.mutable_layer()) {
    if (layer.type() == "Python") {
      layer.clear_blobs();  // Its setup declares them again.
    }
  }
  NetHandle handle = NetHandle::Build(std::move(definition));
  handle.net->LoadWeights(std::move(weights), "the pickle");
  return handle;
}

}  // namespace caffe::python
