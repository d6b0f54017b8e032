// From files of boxes to a trained detector, on backbones that are small and start from nothing.
#include <memory>
#include <string>

#include <fmt/format.h>

#include "finetune/detection/head.hpp"
#include "finetune/folder.hpp"
#include "finetune/plan.hpp"
#include "io/prototxt.hpp"
#include "solvers/registry.hpp"
#include "solvers/testing/outputs.hpp"
#include "test/detection/files.hpp"

namespace caffe {
namespace {

// It has one map, as a transformer has.
Backbone PatchBackbone(int size, int patch) {
  Backbone backbone = {{}, "data", 3, size, {}, false, "", {{"patches", 16, patch}}};
  backbone.levels.set_scale(0.01F);
  ParsePrototxt(
      fmt::format(R"(layer {{ name: 'patches' type: 'Convolution' bottom: 'data' top: 'patches'
      convolution_param {{ num_output: 16 kernel_size: {0} stride: {0} weight_filler {{ type: 'xavier' }} }} }})",
                  patch),
      &backbone.net);
  return backbone;
}

// In YOLO's format. Each image has a blue square or a red one.
void PutSquares(int count) {
  constexpr int kSide = 32;
  Random random(1);
  Put("squares/classes.txt", "blue\nred\n");
  for (int i = 0; i < count; ++i) {
    const auto side = static_cast<int>(12 + random.Below(8));
    const auto left = static_cast<int>(random.Below(kSide - side));
    const auto top = static_cast<int>(random.Below(kSide - side));
    Image image(kSide, kSide, 3);
    for (int pixel = 0; pixel < side * side; ++pixel) {
      image.row(top + pixel / side)[3 * (left + pixel % side) + 2 * (i % 2)] = 255;
    }
    Put(fmt::format("squares/images/{}.png", i), EncodeImage(image, "png"));
    Put(fmt::format("squares/labels/{}.txt", i),
        fmt::format("{0} {1} {2} {3} {3}", i % 2, (left + side / 2.0) / kSide,
                    (top + side / 2.0) / kSide, 1.0 * side / kSide));
  }
}

TEST(DetectionTask, LearnsToFindSquares) {
  PutSquares(50);
  const std::string folder = ScratchPath("squares");
  const std::string any_task;
  const TaskKind& kind = KindOfTask(folder, any_task);
  ASSERT_EQ(kind.name, "detect");
  const std::unique_ptr<Task> task = kind.read(folder);
  EXPECT_EQ(task->SizeFor(224), 64);
  Plan plan = PlanFor(*task, PatchBackbone(32, 8), {10, 20, 2e-3, 2e-3, 0});
  plan.solver.clear_weights();
  PrepareFolder(ScratchPath("run"), plan);
  const std::unique_ptr<Solver<float>> solver(
      SolverRegistry<float>::CreateSolver(ReadSolver(ScratchPath("run/solver.prototxt"))));
  solver->Solve();
  Net<float>& tested = *solver->test_nets()[0];
  tested.Forward();
  std::map<std::string, double> scores;
  for (const OutputValue& output : OutputValuesOf(tested)) {
    scores[output.name] = output.value;
  }
  EXPECT_GT(scores.at("mAP50"), 0.9);
  EXPECT_GT(scores.at("mAP"), 0.5);
}

TEST(DetectionHead, MakesTheMapsThatABackboneLacks) {
  // The size, the patch, and the places of all the levels.
  const std::array<int, 3> cases[] = {{64, 16, 8 * 8 + 4 * 4},
                                      {126, 14, 18 * 18 + 9 * 9 + 5 * 5},
                                      {64, 32, 8 * 8 + 4 * 4 + 2 * 2},
                                      {64, 4, 16 * 16 + 8 * 8}};
  for (const auto& [size, patch, places] : cases) {
    const Backbone backbone = PatchBackbone(size, patch);
    const Head head = detection::DetectionHead(backbone, 3);
    builder::Graph graph;
    graph << builder::Input({1, 3, size, size}) << builder::AnyLayer(backbone.net.layer(0))
          << head.shared << head.deployment;
    const auto net = graph.Build();
    net->Forward();
    EXPECT_EQ(net->blob("head.logits").dims(), Shape({1, 3 * places}));
    EXPECT_EQ(net->blob("detections").dims()[3], 7);
  }
}

}  // namespace
}  // namespace caffe
