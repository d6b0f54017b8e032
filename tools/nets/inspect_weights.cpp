#include "tools/nets/inspect_weights.hpp"

#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net/weight_files.hpp"
#include "io/weights/weights.hpp"
#include "tools/flags/file_roles.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/json.hpp"
#include "tools/terminal/table.hpp"

namespace caffe {
namespace {

int64_t StoredCount(const LayerWeights& layer) {
  int64_t count = 0;
  for (const Tensor& blob : layer.blobs) {
    count += blob.defined() ? blob.count() : 0;
  }
  return count;
}

bool IsStoredInInt8(const LayerWeights& layer) { return !layer.input_quantization.scales.empty(); }

Json StoredLayerJson(const LayerWeights& layer) {
  Json shapes = Json::array();
  for (const Tensor& blob : layer.blobs) {
    shapes.push_back(blob.defined() ? Json(blob.shape().ToInts()) : Json());
  }
  return {{"name", layer.name},
          {"type", layer.type},
          {"weights", shapes},
          {"parameters", StoredCount(layer)},
          {"int8", IsStoredInInt8(layer)}};
}

std::string StoredShapes(const LayerWeights& layer) {
  std::vector<std::string> shapes;
  shapes.reserve(layer.blobs.size());
  for (const Tensor& blob : layer.blobs) {
    shapes.push_back(blob.defined() ? blob.shape().ToString() : "shared");
  }
  return fmt::format("{}{}", fmt::join(shapes, ", "), IsStoredInInt8(layer) ? " (int8)" : "");
}

}  // namespace

void InspectWeights(const std::string& paths) {
  Json layers = Json::array();
  Table table("<<<>");
  table.Add({"Layer", "Type", "Weights", "Parameters"});
  int64_t parameters = 0;
  size_t with_weights = 0;
  for (const std::string& file : SplitWeightFiles(paths)) {
    RequireRole(file, FileRole::kWeights);
  }
  for (const StoredWeights& model : ReadWeightFiles(SplitWeightFiles(paths))) {
    for (const LayerWeights& layer : model.layers) {
      layers.push_back(StoredLayerJson(layer));
      table.Add({layer.name, layer.type, StoredShapes(layer), Abbreviated(StoredCount(layer))});
      parameters += StoredCount(layer);
      with_weights += layer.blobs.empty() ? 0 : 1;
    }
  }
  if (FLAGS_json) {
    PrintJson({{"layers", layers}, {"parameters", parameters}});
    return;
  }
  table.Add({"Total", "", "", Abbreviated(parameters)});
  fmt::print("{}: {}, {} with weights\n\n{}", ForTerminal(paths), Counted(layers.size(), "layer"),
             with_weights, table.ToString());
}

}  // namespace caffe
