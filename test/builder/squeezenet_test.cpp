// The example, as a user runs it.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <sys/wait.h>

#include "builder/doppio.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

// Returns its exit status. What it prints goes to the scratch file "printed".
int RunSqueezeNet(const std::string& arguments) {
  const std::string line =
      "examples/squeezenet/squeezenet " + arguments + " >" + ScratchPath("printed") + " 2>&1";
  return WEXITSTATUS(std::system(line.c_str()));
}

TEST(SqueezeNet, GivesWhatItsPrototxtGivesFromFilesThatNumPyWrote) {
  const std::string folder = ScratchPath();
  ASSERT_EQ(std::system(("/usr/bin/python3 test/builder/write_squeezenet.py " + folder).c_str()),
            0);
  ASSERT_EQ(RunSqueezeNet(folder + " 2 " + folder + "input.npy " + folder + "output.npy"), 0)
      << ReadFile(ScratchPath("printed"));

  Net<float> net(folder + "net.prototxt", TEST);
  EXPECT_THAT(net.CopyTrainedLayersFrom(folder + "weights.npz").fresh, testing::IsEmpty());
  net.set_tensor("data", ReadNpy(folder + "input.npy"));
  net.Forward();
  EXPECT_TRUE(Agree(ReadNpy(folder + "output.npy"), net.tensor("prob"), 1e-4));

  const std::vector<float> first = net.tensor("prob").Slice(0, 0, 1).ToVector<float>();
  const auto best = std::max_element(first.begin(), first.end());
  EXPECT_THAT(*best, testing::AllOf(testing::Gt(0.005), testing::Lt(0.9))) << "A telling output.";
  EXPECT_THAT(ReadFile(ScratchPath("printed")),
              testing::HasSubstr("Image 0: class " + std::to_string(best - first.begin())));
}

TEST(SqueezeNet, NamesAFileOfTheWrongShapeAndBothShapes) {
  WriteNpy(ScratchPath("conv1_w.npy"), Tensor::Full({96, 3, 5, 5}, ElementType::kFloat32, 0));
  EXPECT_EQ(RunSqueezeNet(ScratchPath()), 1);
  EXPECT_THAT(ReadFile(ScratchPath("printed")),
              testing::AllOf(testing::HasSubstr("conv1_w.npy is 96 x 3 x 5 x 5"),
                             testing::HasSubstr("96 x 3 x 7 x 7")));
}

TEST(SqueezeNet, RunsOnRandomWeightsAndRefusesABadBatch) {
  EXPECT_EQ(RunSqueezeNet("'' 1"), 0);
  EXPECT_THAT(ReadFile(ScratchPath("printed")), testing::HasSubstr("Image 0: class"));
  EXPECT_EQ(RunSqueezeNet("'' 2x"), 1);
  EXPECT_THAT(ReadFile(ScratchPath("printed")), testing::HasSubstr("not \"2x\""));
}

}  // namespace
}  // namespace caffe
