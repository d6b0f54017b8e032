// What each release stored still opens whole. A folder of test/released has a file of each kind
// that the version wrote, and the outputs that it gave for x.npy.
#include "io/arrays/npz.hpp"
#include "io/file.hpp"
#include "test/matchers.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

class ReleasedTest : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Output("cp -rL --no-preserve=mode reference/../released/" + GetParam() + "/. .");
  }

  testing::AssertionResult Gives(const std::string& expected, const std::string& model,
                                 const std::string& weights) const {
    Output("doppio predict --model=" + model + " --weights=" + weights + " x.npy --output=y.npz");
    return Agree(ReadNpz("y.npz").at("fc"), ReadNpz(expected).at("fc"), 1e-3);
  }
};

TEST_P(ReleasedTest, SnapshotsResumeOnTheirData) {
  for (const auto& [run, format] :
       {std::pair<std::string, std::string>("adamw", ""), {"sgd_hdf5", ".h5"}}) {
    const std::string metrics = ReadFile(run + ".metrics.jsonl");
    EXPECT_THAT(Shell("doppio train --snapshot=latest --solver=" + run + ".solver.prototxt").err,
                HasAll("Restoring previous solver status from " + run + "_iter_7"));
    EXPECT_TRUE(Gives(run + ".npz", "deploy.prototxt", run + "_iter_12.caffemodel" + format));
    EXPECT_THAT(ReadFile(run + ".metrics.jsonl"), testing::StartsWith(metrics));
  }
}

TEST_P(ReleasedTest, QuantizedAndImportedModelsRun) {
  EXPECT_TRUE(Gives("int8.npz", "deploy.prototxt", "int8.caffemodel"));
  EXPECT_TRUE(Gives("imported.npz", "imported.prototxt", "imported.caffemodel"));
}

TEST_P(ReleasedTest, MetricsMakeAReport) {
  Output("doppio report . --output=report.html");
  EXPECT_THAT(ReadFile("report.html"), HasAll("adamw", "sgd_hdf5", "AdamW"));
}

INSTANTIATE_TEST_SUITE_P(Each, ReleasedTest, testing::Values("0.1.0"));

}  // namespace
}  // namespace caffe
