#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net.hpp"
#include "framework/outline.hpp"
#include "tools/command.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/json.hpp"
#include "tools/nets/data_shapes.hpp"
#include "tools/nets/inspect_weights.hpp"
#include "tools/nets/layer_costs.hpp"
#include "tools/terminal/table.hpp"

DEFINE_bool(graph, false, "Print the graph after each pass of the compiler");

namespace caffe {
namespace {

struct LayerSummary {
  string name;
  string type;
  string op;
  Backend backend;
  int64_t parameters;
  double flops;
  size_t output_bytes;
  int step;
};

struct NetSummary {
  vector<LayerSummary> layers;
  // Shared weights count once.
  int64_t parameters = 0;
  int64_t trainable_parameters = 0;
  size_t weight_bytes = 0;
  double flops = 0;
};

// A user's layer chooses for itself, and is shown as the reference.
Backend BackendOf(const string& type, Backend of_net) {
  return IsTunedFor(type, of_net) ? of_net : Backend::kReference;
}

size_t BytesOf(const Blob<float>& blob) { return blob.dims().count() * SizeOf(blob.type()); }

LayerSummary SummarizeLayer(const Net<float>& net, int index, int step) {
  Layer<float>& layer = *net.layers()[index];
  const LayerParameter& param = layer.layer_param();
  int64_t parameters = 0;
  for (const auto& weight : layer.blobs()) {
    parameters += weight->dims().count();
  }
  size_t output_bytes = 0;
  for (const Blob<float>* top : net.top_vecs()[index]) {
    output_bytes += HasShape(top) ? BytesOf(*top) : 0;
  }
  return {param.name(),      param.type(),
          OperatorOf(param), BackendOf(param.type(), net.context().backend),
          parameters,        FlopsOf(net, index),
          output_bytes,      step};
}

NetSummary SummarizeNet(const Net<float>& net) {
  NetSummary summary;
  const vector<Step> steps = net.steps();
  for (size_t step = 0; step < steps.size(); ++step) {
    for (int layer = steps[step].first; layer <= steps[step].last; ++layer) {
      summary.layers.push_back(SummarizeLayer(net, layer, step));
      summary.flops += summary.layers.back().flops;
    }
  }
  for (size_t i = 0; i < net.learnable_params().size(); ++i) {
    const Blob<float>& weight = *net.learnable_params()[i];
    summary.parameters += weight.dims().count();
    summary.trainable_parameters += net.params_lr()[i] != 0 ? weight.dims().count() : 0;
    summary.weight_bytes += BytesOf(weight);
  }
  return summary;
}

// A whole number where one holds it.
Json FlopsJson(double flops) { return flops < 1e18 ? Json(std::llround(flops)) : Json(flops); }

Json NetJson(const Net<float>& net, const NetSummary& summary) {
  Json blobs = Json::object();
  for (size_t i = 0; i < net.blobs().size(); ++i) {
    const Blob<float>* const blob = net.blobs()[i].get();
    blobs[net.blob_names()[i]] = HasShape(blob) ? Json(blob->shape()) : Json();
  }
  Json layers = Json::array();
  for (const LayerSummary& layer : summary.layers) {
    layers.push_back({{"name", layer.name},
                      {"type", layer.type},
                      {"backend", NameOf(layer.backend)},
                      {"parameters", layer.parameters},
                      {"flops", FlopsJson(layer.flops)},
                      {"output_bytes", layer.output_bytes},
                      {"step", layer.step}});
    if (!layer.op.empty()) {
      layers.back()["op"] = layer.op;
    }
  }
  return {{"name", net.name()},
          {"phase", Phase_Name(net.phase())},
          {"blobs", blobs},
          {"layers", layers},
          {"parameters", summary.parameters},
          {"trainable_parameters", summary.trainable_parameters},
          {"flops", FlopsJson(summary.flops)},
          {"planned_bytes", net.planned_bytes()},
          {"weight_bytes", summary.weight_bytes}};
}

string TopShapes(const Net<float>& net, int layer) {
  vector<string> shapes;
  for (const Blob<float>* top : net.top_vecs()[layer]) {
    shapes.push_back(HasShape(top) ? top->dims().ToString() : "?");
  }
  if (shapes.size() > 1 && std::equal(shapes.begin() + 1, shapes.end(), shapes.begin())) {
    return fmt::format("{} ({} tops)", shapes[0], shapes.size());
  }
  return fmt::format("{}", fmt::join(shapes, ", "));
}

void PrintNet(const Net<float>& net, const NetSummary& summary) {
  Table table("><<<>>><");
  table.Add({"Step", "Layer", "Type", "Output", "Memory", "Parameters", "FLOPs", "Back end"});
  for (size_t i = 0; i < summary.layers.size(); ++i) {
    const LayerSummary& layer = summary.layers[i];
    const bool fused = i > 0 && summary.layers[i - 1].step == layer.step;
    table.Add({fused ? "+" : std::to_string(layer.step), layer.name,
               TypeInWords(net.layers()[i]->layer_param()), TopShapes(net, i),
               ByteSize(layer.output_bytes), Abbreviated(layer.parameters),
               Abbreviated(layer.flops), NameOf(layer.backend)});
  }
  table.Add({"", "Total", "", "", "", Abbreviated(summary.parameters), Abbreviated(summary.flops)});
  fmt::print("{}, {} phase: {} in {}\n\n{}\n",
             ForTerminal(net.name().empty() ? FLAGS_model : net.name()), Phase_Name(net.phase()),
             Counted(summary.layers.size(), "layer"), Counted(net.steps().size(), "step"),
             table.ToString());
  fmt::print("Planned memory: {} for blobs and scratch space, and {} for weights\n",
             ByteSize(net.planned_bytes()), ByteSize(summary.weight_bytes));
  if (summary.trainable_parameters != summary.parameters) {
    fmt::print("Training changes {} of the parameters\n",
               Abbreviated(summary.trainable_parameters));
  }
  if (!std::all_of(net.blobs().begin(), net.blobs().end(),
                   [](const auto& blob) { return HasShape(blob.get()); })) {
    fmt::print("A shape of ? depends on the data. Its memory and FLOPs are not counted.\n");
  }
}

void RunInspect(const Operands&) {
  if (FLAGS_model.empty()) {
    DOPPIO_REQUIRE(!FLAGS_weights.empty(),
                   "inspect needs --model=NET, or --weights=FILE, or both.");
    DOPPIO_REQUIRE(!FLAGS_graph, "--graph needs --model=NET.");
    InspectWeights(FLAGS_weights);
    return;
  }
  ApplyRunFlags();
  Net<float> net(ReadModel(TEST, ReplaceDataWithInputs));
  if (!FLAGS_weights.empty()) {
    LoadNamedWeights(FLAGS_weights, UntrainedLayers::kWarn, &net);
  }
  net.KeepOnlyOutputs(net.phase() == TRAIN ? Net<float>::kForwardAndBackward
                                           : Net<float>::kForwardOnly);
  if (FLAGS_graph) {
    DOPPIO_REQUIRE(!FLAGS_json, "give --graph or --json, not both.");
    fmt::print("{}", net.DescribeGraph());
    return;
  }
  const NetSummary summary = SummarizeNet(net);
  if (FLAGS_json) {
    PrintJson(NetJson(net, summary));
  } else {
    PrintNet(net, summary);
  }
}

const CommandRegistration kInspectCommand({
    "inspect",
    "Show a net's shapes, parameters, FLOPs and memory, or a file's weights",
    "",
    {"model", "weights", "shape", "json", "graph", "fcn_crop", "phase", "stage", "level", "gpu"},
    "--model=lenet.prototxt --phase=TRAIN",
    RunInspect,
});

}  // namespace
}  // namespace caffe
