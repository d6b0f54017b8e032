#include <utility>

#include "base/check.hpp"
#include "framework/net/weight_files.hpp"
#include "io/file_kind.hpp"
#include "io/weights/blob_proto.hpp"
#include "models/pretrained.hpp"
#include "python/native/bindings.hpp"
#include "python/native/model.hpp"
#include "python/native/net_handle.hpp"
#include "tools/nets/quantization.hpp"

namespace caffe::python {
namespace {

NetParameter ParseDefinition(const string& serialised) {
  NetParameter definition;
  DOPPIO_REQUIRE(definition.ParseFromString(serialised), "this is not a NetParameter.");
  return definition;
}

// A pretrained model is read for training, with floats in the place of any int8 weights.
void PutBackInt8(const string& weights, NetParameter* whole) {
  for (const LayerWeights& stored : ReadWeights(weights)) {
    for (LayerParameter& layer : *whole->mutable_layer()) {
      if (layer.name() == stored.name && !layer.blobs().empty() && !stored.blobs.empty() &&
          stored.blobs[0].quantization() != nullptr && !stored.input_quantization.scales.empty()) {
        ToBlobProto(stored.blobs[0], Tensor(), layer.mutable_blobs(0));
        ToQuantizationProto(stored.input_quantization, layer.mutable_input_quantization());
      }
    }
  }
}

Model ReadSource(const string& source, const string& weights) {
  NetParameter whole = ReadPretrained(source, weights)->Whole();
  const vector<string> files = SplitWeightFiles(weights);
  if (!files.empty() && ExtensionOf(files.back()) == ".caffemodel") {
    PutBackInt8(files.back(), &whole);
  }
  return Model(std::move(whole));
}

void SaveWeightsOf(const Model& model, const string& path, bool keeps_backup) {
  model.SaveWeights(path, keeps_backup ? IfExists::kKeepBackup : IfExists::kReplace);
}

// Calibrates on whatever the inputs of the model's net hold.
struct ModelQuantizer {
  ModelQuantizer(const Model& exact, const vector<string>& skipped)
      : model(exact), quantizer(model.net().get(), skipped) {}

  Model model;
  Quantizer quantizer;
};

}  // namespace

void BindModel(py::module_& module) {
  using Self = const Model&;
  py::class_<Model>(module, "Model")
      .def("definition", [](Self self) { return py::bytes(self.definition().SerializeAsString()); })
      .def("net", [](Self self) { return NetHandle(self.net()); })
      .def("is_int8", &Model::is_int8)
      .def("fresh_layers", &Model::fresh_layers)
      .def("without_head", &Model::WithoutHead, WithoutGil())
      .def(
          "with_layers",
          [](Self self, const string& layers) { return self.WithLayers(ParseDefinition(layers)); },
          WithoutGil())
      .def("save_onnx", &Model::SaveOnnx, WithoutGil())
      .def("save_prototxt", &Model::SavePrototxt, WithoutGil())
      .def("save_weights", &SaveWeightsOf, WithoutGil());
  py::class_<ModelQuantizer>(module, "Quantizer")
      .def(py::init<const Model&, const vector<string>&>())
      .def(
          "observe", [](ModelQuantizer& self) { self.quantizer.Observe(); }, WithoutGil())
      .def(
          "finish",
          [](const ModelQuantizer& self) {
            return self.model.WithWeights(self.quantizer.Weights());
          },
          WithoutGil());
  module.def("read_model", &ReadSource, WithoutGil())
      .def(
          "build_model", [](const string& layers) { return Model(ParseDefinition(layers)); },
          WithoutGil());
}

}  // namespace caffe::python
