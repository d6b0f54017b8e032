#include "exchange/export/export.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/check.hpp"
#include "exchange/export/free_sizes.hpp"
#include "exchange/export/graph_export.hpp"
#include "exchange/metadata.hpp"
#include "layers/operators/table.hpp"

namespace caffe {
namespace {

// The oldest that knows `opset`, since a runtime refuses any that is newer than itself.
int IrVersionFor(int opset) {
  const std::map<int, int> by_last_opset = {{11, 6},  {14, 7},  {18, 8},  {20, 9},
                                            {22, 10}, {23, 11}, {24, 12}, {operators::kOpset, 13}};
  return by_last_opset.lower_bound(opset)->second;
}

}  // namespace

std::vector<std::string> ExportedBlobs(const Net<float>& net, const ExportOptions& options) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  std::copy_if(options.outputs.begin(), options.outputs.end(), std::back_inserter(names),
               [&](const std::string& name) { return seen.insert(name).second; });
  if (names.empty()) {
    for (const int id :
         std::set(net.output_blob_indices().begin(), net.output_blob_indices().end())) {
      names.push_back(net.blob_names()[id]);
    }
  }
  DOPPIO_REQUIRE(!names.empty(), "the net has no outputs. Name some with --blobs.");
  return names;
}

onnx::ModelProto ExportOnnx(Net<float>* net, const ExportOptions& options) {
  to_onnx::Terms terms = {options.opset.value_or(kDefaultOpset), to_onnx::kAllDimensions};
  DOPPIO_REQUIRE(terms.opset >= kOldestOpset && terms.opset <= operators::kOpset,
                 "the opset is {}, but must be from {} to {}.", terms.opset, kOldestOpset,
                 operators::kOpset);
  const std::vector<std::string> outputs = ExportedBlobs(*net, options);
  to_onnx::Outlines outlines = to_onnx::OutlinesOf(net);
  if (options.free_sizes) {
    to_onnx::FindFreeSizes(net, &outlines);
  }
  onnx::ModelProto model;
  // Each round after the first has a later opset, or fewer free sizes.
  while (true) {
    const to_onnx::Attempt attempt =
        to_onnx::ExportGraph(*net, outlines, outputs, terms, model.mutable_graph());
    const int opset = options.opset.value_or(attempt.needed.opset);
    if (opset == terms.opset && attempt.needed.free == terms.free) {
      attempt.conversion_errors.RequireNone("layer",
                                            "exported (--blobs cuts a net before a layer)");
      break;
    }
    terms = {opset, attempt.needed.free};
    model = onnx::ModelProto();
  }
  model.set_ir_version(IrVersionFor(terms.opset));
  model.set_producer_name("Doppio");
  model.add_opset_import()->set_version(terms.opset);
  AddMetadata(net->metadata(), &model);
  model.mutable_graph()->set_name(net->name().empty() ? "net" : net->name());
  return model;
}

}  // namespace caffe
