#include "io/prototxt.hpp"

#include <utility>
#include <vector>

#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Prototxt, GivesEachLayerItsLine) {
  const NetParameter net = ParseNet(R"(name: "n"
    input: "x" input_shape { dim: 1 }
    layers { name: "a" }

    layers {
      name: "b"
    })",
                                    "net");
  EXPECT_EQ(Where(net.layer(0).source_location()), "net:2");
  EXPECT_EQ(Where(net.layer(1).source_location()), "net:3");
  EXPECT_EQ(Where(net.layer(2).source_location()), "net:5");
  EXPECT_EQ(Where(SourceLocation()), "");
}

TEST(Prototxt, LocatesTheNetsInsideASolver) {
  const SolverParameter solver =
      ParseSolver("base_lr: 1\nnet_param {\nlayer {} }\ntest_net_param {\nlayer: [{}, {}] }", "s");
  EXPECT_EQ(Where(solver.source_location()), "s");
  EXPECT_EQ(Where(solver.net_param().source_location()), "s:2");
  EXPECT_EQ(Where(solver.net_param().layer(0).source_location()), "s:3");
  EXPECT_EQ(solver.test_net_param(0).layer(1).source_location().file(), "s");
}

TEST(Prototxt, WritesNoLocations) {
  const std::string path = ScratchPath("solver.prototxt");
  WritePrototxt(ParseSolver("net_param { layer { name: 'a' } }"), path);
  EXPECT_EQ(ReadFile(path), "net_param {\n  layer {\n    name: \"a\"\n  }\n}\n");
}

TEST(Prototxt, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"layer {\n botom: 'a' }",
       R"(n:2: LayerParameter has no field "botom". Did you mean "bottom"?)"},
      {"layer { pooling_parm\n\n{} }", "n:1: LayerParameter has no field"},
      {"layer { slice_point: 3 }", "It belongs inside slice_param."},
      {"layer {\nlayer { }", R"(n:2: LayerParameter has no field "layer". Is a } missing)"},
      {"layer { pooling_param { pool: AVG\n# AVG\n} }",
       R"(n:1: pool cannot be AVG. Did you mean "AVE"?)"},
      {"layer { phase: DEPLOY }", "n:1: phase cannot be DEPLOY. Its values are TRAIN, TEST."},
      {"layers {\n type: CONVOLUTON }", R"(n:2: type cannot be CONVOLUTON. Did you mean "CONVOLU)"},
      {"layer { eltwise_param { operation: A } }", "be A. Its values are PROD, SUM, MAX"},
      {"force_backward: yes\n\nname: ''", "n:1: force_backward is true or false, not yes."},
      {"name: 'a'\nname: 'b'", "n:2: name is given twice."},
      {"layer {\n name: 'a'\n", "n:2: the file ends inside a block."},
      {"layer {\n loss_weight: 0,25 }", "n:2: 25 belongs to no field. Write a number as 0.01"},
      {"\n// the net", "n:2: a comment starts with #"},
      {"{\\rtf1\\ansi name: 'a'}", "n:1: the file is rich text."},
      {"layer {}\n}", "n:2: this } closes nothing."},
      {"\nname: 'a\n", "n:2: a closing quote is missing."},
      {"name: été", "n:1: a letter that is not ASCII"},
      {"layer { type: RELU }", "n:1: expected text in quotes, not RELU."},
      {"layers { type: \"ReLU\" }", R"(n:1: expected a word with no quotes, not "ReLU".)"},
      {"layer { pooling_param { pad: -1 } }", "n:1: pad is -1, but cannot be negative."},
      {"\n\tlayer { convolution_param { axis: -1\tpad :[1, -20] } }", "n:2: pad is -20, but"},
      {"layer { pooling_pram {} }", "Did you mean \"pooling_param\"?"},
      {"layer { homography_param {} }", "\"homography_param\". It may belong to a fork"},
      {"layer { pooling_param { pad: 1.5 } }", "n:1: expected integer, got: 1.5."},
      {"layer {\nclip_param { min: 0 } }", "n:2: ClipParameter needs a value for max."},
      {"net: 'a' base_lr: 1", "n: this is a solver, not a net."},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { ParseNet(row.first, "n"); }, FailsWith(row.second));
  }
  EXPECT_THAT([] { ReadSolver(kReferenceSolvers + "net.prototxt"); }, FailsWith("is a net, not"));
  EXPECT_THAT([] { ReadNet(kReferenceSolvers + "start.caffemodel"); }, FailsWith("binary file"));
  EXPECT_THAT([] { ReadNet(ScratchFile("a", "\n<!DOCTYPE html>")); }, FailsWith("HTML page"));
  EXPECT_THAT([] { ReadNet(ScratchFile("a", "")); }, FailsWith("an empty file"));
}

TEST(Prototxt, PassesOverEachKindOfFaultOnce) {
  std::vector<std::string> unknown;
  const NetParameter net = ReadNet(ScratchFile("n", R"(layer: [{ name: "a" "b" # odd: {
      odd: -1, relu_param < engine: NEW; odd: [1, 2] > relu_param { negative_slope: 1 } },
      { name: 'c' odd { deep: [{ x: "}" }] } lrn_param { local_size: [3, 5] alpha: 2f } }]
      layer { name: 'd' [some.where] { } })"),
                                   &unknown);
  using testing::HasSubstr;
  EXPECT_THAT(unknown, testing::ElementsAre(HasSubstr("n:2: LayerParameter has no field \"odd\""),
                                            HasSubstr("n:2: engine cannot be NEW"),
                                            HasSubstr("n:2: ReLUParameter has no field"),
                                            HasSubstr("n:2: relu_param is given twice"),
                                            HasSubstr("n:3: "), HasSubstr("some.where")));
  ASSERT_EQ(net.layer_size(), 3);
  EXPECT_EQ(net.layer(0).name(), "ab");
  EXPECT_EQ(net.layer(1).lrn_param().alpha(), 2);
  EXPECT_EQ(net.layer(2).name(), "d");
}

TEST(Prototxt, StopsAtAFaultThatLeavesALayerMeaningless) {
  std::vector<std::string> unknown;
  EXPECT_THAT([&] { ReadNet(ScratchFile("n", "layer { type: ReLU }"), &unknown); },
              FailsWith("n:1: expected text in quotes"));
  EXPECT_THAT([&] { ReadNet(ScratchFile("n", "layer { odd: 1 }\n}"), &unknown); },
              FailsWith("n:1: LayerParameter has no field"));
}

TEST(Prototxt, ReadsAForksTypesAndBlocksInTheOldFormat) {
  const NetParameter net = ParseNet(R"(layers { type:CROP}
      layers { type: BN bn_param { frozen: true } name: "bn" })");
  EXPECT_EQ(net.layer(0).type(), "Crop");
  EXPECT_TRUE(net.fcn_crop());
  EXPECT_EQ(ToPrototxt(net.layer(1)),
            "name: \"bn\"\ntype: \"BN\"\nbn_param {\n  frozen: true\n}\n");
  EXPECT_EQ(net.layer(1).source_location().line(), 2);
  EXPECT_FALSE(ParseNet("fcn_crop: false layers { type: CROP }").fcn_crop());
}

TEST(Prototxt, ReadsPastedTextAsMeant) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"name: “a b”", "a b"},           {"name: ‘a’", "a"},
      {"name:\u00A0”a“ # it’s “", "a"}, {"name: \"a”", "a"},
      {"name: “it’s\"", "it’s"},        {"name: \"“a”\u00A0#\\\"\"", "“a”\u00A0#\""},
  };
  for (const auto& [text, name] : cases) {
    EXPECT_EQ(ParseNet(text).name(), name);
  }
  EXPECT_EQ(ParseSolver("random_seed： −2").random_seed(), -2);
}

TEST(Prototxt, NamesSnapshotsAfterTheSolverFile) {
  const auto prefix = [](const std::string& text) {
    return ReadSolver(ScratchFile("lenet.prototxt", text)).snapshot_prefix();
  };
  EXPECT_EQ(prefix(""), ScratchPath("lenet"));
  EXPECT_EQ(prefix("snapshot_prefix: 'test'"), "test/lenet");
  EXPECT_EQ(prefix("snapshot_prefix: 'test/run'"), "test/run");
}

}  // namespace
}  // namespace caffe
