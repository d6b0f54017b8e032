#include "python/native/model.hpp"

#include <algorithm>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "exchange/cut.hpp"
#include "exchange/deploy.hpp"
#include "exchange/export/export.hpp"
#include "exchange/onnx_file.hpp"
#include "io/text/source_location.hpp"
#include "io/weights/writer.hpp"
#include "models/cutting/backbone.hpp"

namespace caffe::python {
namespace {

bool HoldsInt8(const LayerParameter& layer) {
  return layer.has_input_quantization() && !layer.blobs().empty() &&
         layer.blobs(0).has_quantization();
}

}  // namespace

Model::Model(NetParameter whole) : definition_(DeployLayersOf(std::move(whole))) {
  if (std::any_of(definition_.layer().begin(), definition_.layer().end(), HoldsInt8)) {
    int8_weights_ = std::make_shared<NetParameter>(definition_);
  }
  vector<LayerWeights> weights = WeightsOf(definition_);
  for (LayerParameter& layer : *definition_.mutable_layer()) {
    // Clearing them would keep their memory.
    google::protobuf::RepeatedPtrField<BlobProto>().Swap(layer.mutable_blobs());
    layer.clear_input_quantization();
  }
  net_ = boost::make_shared<Net<float>>(definition_);
  net_->KeepOnlyOutputs(Net<float>::kForwardOnly);
  fresh_layers_ = net_->LoadWeights(std::move(weights), "the model").fresh;
}

Model Model::WithoutHead() const {
  const Backbone backbone = CutBackbone(Whole(), ImagesOf(definition_).size, Features::kPooled);
  NetParameter whole = CutAt(definition_, {backbone.input});
  whole.mutable_layer()->MergeFrom(backbone.net.layer());
  return Model(std::move(whole));
}

Model Model::WithLayers(NetParameter definition) const {
  Model model(std::move(definition));
  CopyWeightsTo(model.net_.get());
  return model;
}

Model Model::WithWeights(NetParameter weights) const { return Model(Holding(std::move(weights))); }

// An export reshapes the net that it is given, and starts from the declared sizes.
void Model::SaveOnnx(const string& path) const {
  NetParameter in_float32 = definition_;
  in_float32.clear_precision();
  Net<float> net(in_float32);
  CopyWeightsTo(&net);
  AtomicFile file(path);
  file.Append(SerializeOnnx(ExportOnnx(&net, {})));
  file.Commit();
}

void Model::SavePrototxt(const string& path) const { WriteDeployLayers(definition_, path); }

void Model::SaveWeights(const string& path, IfExists if_exists) const {
  WriteWeights(Whole(), path, if_exists);
}

// The layers that a net inserts have no weights, and the others keep their order.
NetParameter Model::Holding(NetParameter weights) const {
  NetParameter whole = definition_;
  auto layer = whole.mutable_layer()->begin();
  for (LayerParameter& stored : *weights.mutable_layer()) {
    if (stored.blobs().empty()) {
      continue;
    }
    layer = std::find_if(layer, whole.mutable_layer()->end(), [&](const LayerParameter& own) {
      return own.name() == stored.name() && own.type() == stored.type();
    });
    DOPPIO_REQUIRE(layer != whole.mutable_layer()->end(), "the model has no layer \"{}\".",
                   stored.name());
    layer->mutable_blobs()->Swap(stored.mutable_blobs());
    layer->set_allocated_input_quantization(stored.release_input_quantization());
    ++layer;
  }
  return whole;
}

NetParameter Model::Whole() const {
  NetParameter weights;
  if (is_int8()) {
    weights = *int8_weights_;
  } else {
    net_->ToProto(&weights);
  }
  NetParameter whole = Holding(std::move(weights));
  StripSourceLocations(&whole);  // Or the writer would copy every weight to do it.
  return whole;
}

void Model::CopyWeightsTo(Net<float>* net) const {
  net->LoadWeights(is_int8() ? WeightsOf(*int8_weights_) : net_->OwnedWeights(false), "the model");
}

}  // namespace caffe::python
