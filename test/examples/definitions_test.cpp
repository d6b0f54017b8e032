#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/prototxt.hpp"
#include "solvers/epochs.hpp"
#include "solvers/registry.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

struct Example {
  std::map<std::string, Shape> data;  // The tops of its data layers.
  std::vector<std::string> read;      // The blobs of the TEST net that its programs use.
};

const std::map<std::string, Example> kExamples = {
    {"autoencoder", {{{"data", {2, 1, 28, 28}}}, {"data", "reconstruction"}}},
    {"char_lstm",
     {{{"character", {3, 2}}, {"continues", {3, 2}}, {"next", {3, 2}}},
      {"character", "continues", "scores"}}},
    {"fashion_mnist", {{{"data", {2, 1, 28, 28}}, {"label", {2}}}, {}}},
    {"siamese",
     {{{"pair", {2, 2, 28, 28}}, {"same", {2}}}, {"left_features", "right_features", "same"}}},
    {"ssd", {{{"data", {2, 1, 64, 64}}, {"objects", {1, 1, 3, 8}}}, {"detections", "mAP"}}},
    {"transformer", {{{"characters", {2, 64}}, {"next", {2, 64}}}, {"characters", "scores"}}},
};

// With Input layers in place of those that read files.
NetParameter ReadWithoutData(const std::string& path, const Example& example) {
  NetParameter net = ReadNet(path);
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.has_data_param() || layer.has_hdf5_data_param()) {
      layer.set_type("Input");
      for (const std::string& top : layer.top()) {
        const Shape& shape = example.data.at(top);
        layer.mutable_input_param()->add_shape()->mutable_dim()->Add(shape.begin(), shape.end());
      }
    }
  }
  return net;
}

TEST(Examples, EachHasARowHere) {
  for (const auto& folder : std::filesystem::directory_iterator("examples")) {
    EXPECT_EQ(kExamples.count(folder.path().filename()), 1) << folder;
  }
}

TEST(Examples, EachSolverBuildsItsNets) {
  for (const auto& [name, example] : kExamples) {
    SCOPED_TRACE(name);
    const std::string folder = "examples/" + name + "/";
    SolverParameter param = InIterations(ReadSolver(folder + "solver.prototxt"), 10);
    *param.mutable_net_param() = ReadWithoutData(folder + param.net(), example);
    param.clear_net();
    param.set_snapshot_prefix(testing::TempDir() + name);
    const std::unique_ptr<Solver<float>> solver(SolverRegistry<float>::CreateSolver(param));
    EXPECT_THAT(solver->net()->blob_loss_weights(), testing::Contains(1));
  }
}

TEST(Examples, EachNetBuildsForTestingWithTheBlobsThatItsProgramsRead) {
  for (const auto& [name, example] : kExamples) {
    const std::string folder = "examples/" + name + "/";
    for (const std::string& stem : FileStems(folder, ".prototxt")) {
      if (stem != "solver" && stem != "labelmap") {
        const Net<float> net(ReadWithoutData(folder + stem + ".prototxt", example));
        EXPECT_THAT(net.blob_names(), testing::IsSupersetOf(example.read)) << folder << stem;
      }
    }
  }
}

}  // namespace
}  // namespace caffe
