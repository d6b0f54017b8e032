// Building and running nets: from a prototxt, and from an ONNX model.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>

#include "base/check.hpp"
#include "exchange/export/export.hpp"
#include "exchange/import/import.hpp"
#include "framework/net.hpp"
#include "io/prototxt.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

// A larger net is only built, as it would run for too long.
bool IsQuick(const Net<float>& net) {
  double elements = 0;
  for (const auto* blobs : {&net.blobs(), &net.params()}) {
    for (const auto& blob : *blobs) {
      elements += static_cast<double>(blob->dims().count());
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
      std::filesystem::path(FuzzFile("external", std::string(64, '0'))).parent_path(), {}};
  return CountAccepting({[&] {
    onnx::ModelProto model;
    DOPPIO_REQUIRE(model.ParseFromString(input), "it is not a model.");
    BuildAndRun(ImportOnnx(model, kOptions));
  }});
}

Inputs OnnxSeeds() {
  Inputs models;
  for (const std::string& definition : FilesUnder("test/reference/layers", ".prototxt")) {
    CountAccepting({[&] {
      Net<float> net(ParseNet(definition));
      models.push_back(ExportOnnx(&net, {}).SerializeAsString());
    }});
  }
  return models;
}

}  // namespace

std::vector<FuzzTarget> NetTargets() {
  return {
      {"onnx", RunOnnx, OnnxSeeds, &onnx::ModelProto::default_instance()},
      {"nets", RunNet, NetSeeds, &NetParameter::default_instance(), /*is_text=*/true},
  };
}

}  // namespace caffe
