// A file of weights in memory, which Python can look into before there is a net.
#include <cstddef>
#include <utility>

#include <boost/make_shared.hpp>

#include "io/weights/weights.hpp"
#include "python/native/bindings.hpp"
#include "python/native/blob_handle.hpp"
#include "python/native/net_handle.hpp"

namespace caffe::python {
namespace {

struct WeightsHandle {
  vector<LayerWeights> layers;
};

// For each layer, its name and its number of blobs.
vector<std::pair<string, size_t>> ListLayers(const WeightsHandle& weights) {
  vector<std::pair<string, size_t>> listed;
  listed.reserve(weights.layers.size());
  for (const LayerWeights& layer : weights.layers) {
    listed.emplace_back(layer.name, layer.blobs.size());
  }
  return listed;
}

vector<BlobHandle> BlobsOfLayer(const WeightsHandle& weights, size_t layer) {
  vector<shared_ptr<Blob<float>>> blobs;
  for (const Tensor& stored : weights.layers.at(layer).blobs) {
    blobs.push_back(boost::make_shared<Blob<float>>());
    if (stored.defined()) {
      blobs.back()->Resize(stored.shape());
      blobs.back()->set_data(stored.To(ElementType::kFloat32));
    }
  }
  return HandlesOf(blobs);
}

// `chosen` has the stored layer for each name in the net. Returns the layers left without weights.
vector<string> LoadChosen(const WeightsHandle& weights, const NetHandle& target,
                          const map<string, size_t>& chosen, const string& source) {
  vector<LayerWeights> layers;
  for (const auto& [name, index] : chosen) {
    layers.push_back(weights.layers.at(index));
    layers.back().name = name;
  }
  return target.net->LoadWeights(std::move(layers), source).fresh;
}

}  // namespace

void BindWeights(py::module_& module) {
  py::class_<WeightsHandle>(module, "Weights")
      .def(py::init<>())
      .def("layers", &ListLayers)
      .def("blobs", &BlobsOfLayer)
      .def("load_into", &LoadChosen, WithoutGil());
  module.def(
      "read_weights", [](const string& path) { return WeightsHandle{ReadWeights(path)}; },
      WithoutGil());
}

}  // namespace caffe::python
