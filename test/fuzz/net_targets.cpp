// Building and running nets: from a prototxt, from an ONNX model, and from a solver's state.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>

#include "base/check.hpp"
#include "exchange/export/export.hpp"
#include "exchange/import/import.hpp"
#include "exchange/onnx_file.hpp"
#include "framework/net.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "solvers/sgd_solvers.hpp"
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

void BuildAndRun(const NetParameter& definition) {
  Caffe::set_random_seed(1);
  Net<float> net(definition);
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

// A definition names files. It may read those of the reference data, and may write none.
bool StaysInBounds(const NetParameter& definition) {
  const std::string text = ToPrototxt(definition);
  const std::array marks = {"\"/", "..", "HDF5Output", "save_output_param", "save_file"};
  return std::none_of(marks.begin(), marks.end(),
                      [&](const char* mark) { return text.find(mark) != std::string::npos; });
}

int RunNet(const std::string& input) {
  return CountAccepting({[&] {
    const NetParameter definition = ParseNet(input, "test/reference/data/net.prototxt");
    DOPPIO_REQUIRE(StaysInBounds(definition), "it could reach other files.");
    BuildAndRun(definition);
  }});
}

Inputs NetSeeds() {
  return Joined({FilesUnder("test/reference/layers", ".prototxt"),
                 FilesUnder("test/reference/nets", "0.prototxt"),
                 FilesUnder("test/reference/data", ".prototxt")});
}

int RunOnnx(const std::string& input) {
  static const ImportOptions kOptions = {
      std::filesystem::path(FuzzFile("external", std::string(64, '0')))
          .replace_filename("model.onnx"),
      {}};
  return CountAccepting(
      {[&] { BuildAndRun(ImportOnnx(ReadOnnx(FuzzFile("model.onnx", input)), kOptions)); }});
}

Inputs OnnxSeeds() {
  Inputs models;
  for (const std::string& definition : FilesUnder("test/reference/layers", ".prototxt")) {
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
