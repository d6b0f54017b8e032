// Building and running nets: from a prototxt, from an ONNX model, and from a solver's state.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "exchange/export/export.hpp"
#include "exchange/import/import.hpp"
#include "exchange/onnx_file.hpp"
#include "framework/net.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "solvers/sgd_solvers.hpp"
#include "test/fuzz/c_loading.hpp"
#include "test/fuzz/net_bounds.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

// A larger net is only built, as it would run for too long. Kernels also loop over the other axes
// of an empty blob.
bool IsQuick(const Net<float>& net) {
  double elements = 0;
  for (const auto* blobs : {&net.blobs(), &net.params()}) {
    for (const auto& blob : *blobs) {
      double positions = 1;
      for (const int64_t size : blob->dims()) {
        positions *= std::max<int64_t>(size, 1);
      }
      elements += positions;
    }
  }
  return elements <= 1 << 16;
}

// Each input repeats `values`.
void FillInputs(const std::vector<float>& values, Net<float>* net) {
  size_t next = 0;
  for (Blob<float>* input : net->input_blobs()) {
    std::vector<float> elements(input->dims().count());
    for (float& element : elements) {
      element = values[next++ % values.size()];
    }
    input->set_data(Tensor::FromVector(input->dims(), elements));
  }
}

void BuildAndRun(const NetParameter& definition, bool recomputes) {
  Caffe::set_random_seed(1);
  Net<float> net(definition);
  net.set_recompute(recomputes);
  net.planned_bytes();
  if (!IsQuick(net)) {
    return;
  }
  net.set_allocator(HeapAllocator());  // ASan sees the ends of each tensor there.
  const float infinity = std::numeric_limits<float>::infinity();
  const auto train_on = [&](const std::vector<float>& values) {
    FillInputs(values, &net);
    net.ForwardBackward();
  };
  CountAccepting({
      [&] {
        train_on({0, 1, 1, 0, 1});  // These pass for labels and indices.
      },
      [&] {
        train_on({0, 3e38, -1, 2.5, std::nanf(""), 1e10, -infinity, 7, infinity, -3e9, 0.5});
      },
      [&] {
        net.KeepOnlyOutputs(Net<float>::kForwardOnly);
        FillInputs({0, 0, 1}, &net);
        net.Forward();
      },
  });
}

// A share of the inputs takes the other paths, which would halve the speed if all did.
bool AlsoGoesThroughC(const std::string& input) { return input.size() % 8 == 0; }
bool IsRecomputed(const std::string& input) { return input.size() % 8 == 1; }

int RunNet(const std::string& input) {
  NetParameter definition;
  const auto parse = [&] {
    definition = ParseNet(input, "test/reference/data/net.prototxt");
    RequireInBounds(definition);
  };
  if (CountAccepting({parse}) == 0) {
    return 0;
  }
  if (AlsoGoesThroughC(input)) {
    CountAccepting({[&] { LoadThroughC(input); }});
  }
  return CountAccepting({[&] { BuildAndRun(definition, IsRecomputed(input)); }});
}

// Chains that the graph compiler fuses, tiles or narrows, in each precision.
Inputs FusedNetSeeds() {
  constexpr char kLayers[] = R"(state { phase: TRAIN } input: "x" input_shape { dim: [2, 4, 6, 6] }
    layer { type: "Convolution" bottom: "x" top: "a" convolution_param { num_output: 16 kernel_size: 1 } }
    layer { type: "BatchNorm" bottom: "a" top: "a" }
    layer { type: "Scale" bottom: "a" top: "a" scale_param { bias_term: true } }
    layer { type: "ReLU" bottom: "a" top: "a" }
    layer { type: "Convolution" bottom: "a" top: "b"
            convolution_param { num_output: 16 group: 16 kernel_size: 3 pad: 1 } }
    layer { type: "Pooling" bottom: "b" top: "g" pooling_param { pool: AVE global_pooling: true } }
    layer { type: "InnerProduct" bottom: "g" top: "h" inner_product_param { num_output: 16 } }
    layer { type: "Sigmoid" bottom: "h" top: "h" }
    layer { type: "Scale" bottom: "b" bottom: "h" top: "c" scale_param { axis: 0 } }
    layer { type: "Convolution" bottom: "c" top: "d" convolution_param { num_output: 16 kernel_size: 3 pad: 1 } }
    layer { type: "Eltwise" bottom: "d" bottom: "a" top: "e" }
    layer { type: "Concat" bottom: "e" bottom: "b" top: "f" }
    layer { type: "Pooling" bottom: "f" top: "y" loss_weight: 1 pooling_param { kernel_size: 2 stride: 2 } })";
  return {kLayers, std::string("precision: BF16 ") + kLayers};
}

Inputs NetSeeds() {
  return Joined({FilesUnder("test/reference/layers", ".prototxt"),
                 FilesUnder("test/reference/nets", "0.prototxt"),
                 FilesUnder("test/reference/data", ".prototxt"), FusedNetSeeds()});
}

int RunOnnx(const std::string& input) {
  static const ImportOptions kOptions = {
      std::filesystem::path(FuzzFile("external", std::string(64, '0')))
          .replace_filename("model.onnx"),
      {}};
  return CountAccepting({[&] {
    onnx::ModelProto model = ReadOnnx(FuzzFile("model.onnx", input));
    if (AlsoGoesThroughC(input)) {
      CountAccepting({[&] { LoadThroughC(input); }});
    }
    BuildAndRun(ImportOnnx(std::move(model), kOptions), IsRecomputed(input));
  }});
}

// With metadata, external data, a subgraph, and the marks of PyTorch's exporter.
std::string AnnotatedOnnxSeed() {
  onnx::ModelProto model;
  ParsePrototxt(R"(ir_version: 8 producer_name: "pytorch" opset_import { version: 17 }
    metadata_props { key: "class_names" value: '["cat", "dog"]' }
    metadata_props { key: "doppio.preprocessing"
                     value: '{"preprocessing": [{"blob": "x", "transform_param": {"scale": 2}}]}' }
    graph {
      input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 1 }
                                                                  dim { dim_value: 4 } } } } }
      input { name: "c" type { tensor_type { elem_type: 9 shape {} } } }
      initializer { name: "onnx::MatMul_1" data_type: 1 dims: [4, 2] data_location: EXTERNAL
                    external_data { key: "location" value: "external" }
                    external_data { key: "offset" value: "8" }
                    external_data { key: "length" value: "32" } }
      node { name: "/fc/MatMul" op_type: "MatMul" input: ["x", "onnx::MatMul_1"] output: "h" }
      node { op_type: "If" input: "c" output: "y"
             attribute { name: "then_branch" type: GRAPH g {
               node { op_type: "Relu" input: "h" output: "a" } output { name: "a" } } }
             attribute { name: "else_branch" type: GRAPH g {
               node { op_type: "Neg" input: "h" output: "b" } output { name: "b" } } } }
      output { name: "y" } })",
                &model);
  return model.SerializeAsString();
}

Inputs OnnxSeeds() {
  Inputs models = {AnnotatedOnnxSeed()};
  for (const std::string& definition :
       Joined({FilesUnder("test/reference/layers", ".prototxt"), FusedNetSeeds()})) {
    CountAccepting({[&] {
      Net<float> net(ParseNet(definition + R"(class_name: ["cat", "dog"])"));
      models.push_back(ExportOnnx(&net, {}).SerializeAsString());
    }});
  }
  return models;
}

// It has each part of a state that Doppio adds to Caffe's.
SolverParameter ResumableRun() {
  return ParseSolver(fmt::format(R"(base_lr: 0.01 lr_policy: "plateau" plateau_winsize: 2 gamma: 0.5
    average_loss: 2 ema_decay: 0.5 test_iter: 1 test_interval: 2 early_stopping: 9 random_seed: 1
    snapshot_prefix: "{}" net_param {{
      layer {{ type: "ImageData" top: "x" top: "label" transform_param {{ crop_size: 2 }}
               image_data_param {{ source: "{}" root_folder: "test/reference/data/images/"
                                   batch_size: 1 shuffle: true }} }}
      layer {{ name: "scores" type: "InnerProduct" bottom: "x" top: "y"
               inner_product_param {{ num_output: 2 }} }}
      layer {{ type: "SoftmaxWithLoss" bottom: "y" bottom: "label" top: "loss" }} }})",
                                 FuzzFile("run", ""), FuzzFile("images", "0.png 0\n2.png 1\n")));
}

int RunResumed(const std::string& input) {
  static const SolverParameter kRun = ResumableRun();
  return CountAccepting({[&] {
    SolverState state;
    DOPPIO_REQUIRE(state.ParseFromString(input), "it is not a state.");
    state.clear_learned_net();  // It could name any file.
    SGDSolver<float> solver(kRun);
    solver.Restore(FuzzFile("state", state.SerializeAsString()).c_str());
    solver.Step(2);
  }});
}

Inputs StateSeeds() {
  SGDSolver<float> solver(ResumableRun());
  solver.Step(3);
  solver.Snapshot();
  return {ReadFile(solver.param().snapshot_prefix() + "_iter_3.solverstate")};
}

}  // namespace

std::vector<FuzzTarget> NetTargets() {
  return {
      {"onnx", RunOnnx, OnnxSeeds, &onnx::ModelProto::default_instance()},
      {"nets", RunNet, NetSeeds, &NetParameter::default_instance(), /*is_text=*/true},
      {"states", RunResumed, StateSeeds, &SolverState::default_instance()},
  };
}

}  // namespace caffe
