#include <fmt/format.h>

#include "base/arena.hpp"
#include "framework/definition/filter.hpp"
#include "io/prototxt.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kImages =
    "layer { name: 'in' type: 'Input' top: 'x' input_param { shape { dim: [2, 3, 6, 6] } } }\n";

std::string Dense(const std::string& name, const std::string& bottom,
                  const std::string& more = "") {
  return fmt::format(
      "layer {{ name: '{0}' type: 'InnerProduct' bottom: '{1}' top: '{0}' {2} inner_product_param "
      "{{ num_output: 4 weight_filler {{ type: 'xavier' }} }} }}\n",
      name, bottom, more);
}

TEST(NetBuilding, KeepsTheLayersThatTheStateSelects) {
  const NetParameter net = ParseNet(R"(
      state { phase: TRAIN level: 2 stage: "a" }
      layer { name: "always" }
      layer { name: "test" include { phase: TEST } }
      layer { name: "either" include { phase: TEST } include { stage: "a" } }
      layer { name: "both" include { stage: ["a", "b"] } }
      layer { name: "not_a" include { not_stage: "a" } }
      layer { name: "low" include { max_level: 1 } }
      layer { name: "high" include { min_level: 2 } }
      layer { name: "excluded" exclude { phase: TRAIN } })");
  vector<string> kept;
  const NetParameter filtered = FilterByState(net);
  for (const LayerParameter& layer : filtered.layer()) {
    kept.push_back(layer.name());
  }
  EXPECT_THAT(kept, ElementsAre("always", "either", "high"));
}

TEST(NetBuilding, NamesSplitsAsCaffeDoes) {
  const auto net =
      MakeNet(kImages + Dense("a", "x", "loss_weight: 2") + Dense("b", "x") + Dense("c", "a"));
  EXPECT_THAT(net->layer_names(), ElementsAre("in", "x_in_0_split", "a", "a_a_0_split", "b", "c"));
  EXPECT_THAT(net->blob_names(), ElementsAre("x", "x_in_0_split_0", "x_in_0_split_1", "a",
                                             "a_a_0_split_0", "a_a_0_split_1", "b", "c"));
  EXPECT_THAT(net->blob_loss_weights(), ElementsAre(0, 0, 0, 0, 2, 0, 0, 0));
  EXPECT_THAT(net->output_blob_indices(), ElementsAre(4, 6, 7));
}

TEST(NetBuilding, PrunesWhatNoLossOrNoWeightNeeds) {
  const std::string frozen = "param { lr_mult: 0 } param { lr_mult: 0 }";
  const std::string chain =
      kImages + Dense("a", "x", frozen) + Dense("b", "a") + Dense("c", "b", frozen);
  EXPECT_THAT(MakeNet(chain)->layer_need_backward(), testing::Each(false));
  EXPECT_THAT(MakeNet(chain + Dense("d", "c", "loss_weight: 1"))->layer_need_backward(),
              ElementsAre(false, false, true, true, true));
  EXPECT_THAT(MakeNet(chain + Dense("d", "c", "loss_weight: 1 propagate_down: false"))
                  ->layer_need_backward(),
              ElementsAre(false, false, false, false, true));
  EXPECT_THAT(MakeNet(chain + "force_backward: true")->layer_need_backward(), testing::Each(true));
}

TEST(NetBuilding, SharesWeightsByName) {
  const auto net = MakeNet(kImages + Dense("a", "x") + Dense("b", "a", "param { name: 'w' }") +
                           Dense("c", "b", "param { name: 'w' lr_mult: 3 }"));
  EXPECT_THAT(net->param_owners(), ElementsAre(-1, -1, -1, -1, 2, -1));
  EXPECT_THAT(net->params_lr(), ElementsAre(1, 1, 3, 1, 1));
  EXPECT_EQ(net->params()[2]->cpu_data(), net->params()[4]->cpu_data());
}

TEST(NetBuilding, NamesTheFileTheLineAndTheCause) {
  const auto fails = [](const std::string& text, const std::string& place,
                        const std::string& cause) {
    EXPECT_THAT([&] { MakeNet(kImages + text); }, FailsWith("net.prototxt:" + place, cause));
  };
  fails("layer { name: 'r' type: 'Relu' }", "2: layer \"r\"", "Did you mean \"ReLU\"?");
  fails("layer { type: 'Sotfmax' }", "2: ", "Did you mean \"Softmax\"?");
  fails("layer { type: 'LeakyReLU' }", "2: ", "\"LeakyReLU\". It may belong to a fork");
  fails("layer { type: 'Python' }", "2: ", "that pip installs");
  fails(
      "layer { name: 'a' top: 'a' include { stage: 's' min_level: 2 } include { not_stage: 't' "
      "max_level: -1 } }" +
          Dense("b", "a"),
      "2: layer \"b\"",
      "Layer \"a\" makes it, but only with stage \"s\" and a level of at least 2, or with no "
      "stage");
  fails("layer { name: 'a' top: 'a' exclude { phase: TEST } exclude { phase: TRAIN } }" +
            Dense("b", "a"),
        "2: layer \"b\"", "but not with phase TEST, or with phase TRAIN.");
  fails(Dense("pool1", "x") + Dense("b", "pool_1"), "3: layer \"b\"", "Did you mean \"pool1\"?");
  fails(Dense("a", "x") + Dense("a", "x"), "3:", "already made by layer \"a\"");
  fails(Dense("x", "x"), "2:", "cannot run in place");
  fails(Dense("a", "x", "include {} exclude {}"), "2:", "both include and exclude");
  fails(Dense("a", "x", "propagate_down: [true, true]"), "2:", "one for each bottom");
  fails(Dense("a", "x", "param { name: 'w' }") + Dense("b", "a", "param { name: 'w' }"),
        "3:", "4 x 4, but 4 x 108 in layer \"a\"");
}

TEST(NetBuilding, AllocatesNothing) {
  const auto net = MakeNet(
      "layer { type: 'Input' top: 'x' input_param { shape { dim: [9000000, 900, 900000] } } }" +
      Dense("a", "x"));
  EXPECT_EQ(net->params()[0]->dims(), Shape({4, 810000000}));
  EXPECT_EQ(dynamic_cast<Arena&>(*net->context().allocator).peak_bytes(), 0);
}

TEST(NetWeights, AreMatchedByNameAndReported) {
  const auto source = MakeNet(kImages + Dense("a", "x") + Dense("old", "a"));
  const auto net = MakeNet(kImages + Dense("a", "x") + Dense("new", "a"));
  NetParameter trained;
  source->ToProto(&trained);
  const LoadReport report = net->CopyTrainedLayersFrom(trained);
  EXPECT_THAT(report.loaded, ElementsAre("a"));
  EXPECT_THAT(report.fresh, ElementsAre("new"));
  EXPECT_THAT(report.unused, ElementsAre("old"));
  EXPECT_TRUE(Agree(net->params()[0]->data_tensor(), source->params()[0]->data_tensor(), 0));
}

TEST(NetWeights, MayBePaddedWithOnesButNotOtherwiseShaped) {
  const auto net = MakeNet(kImages + Dense("a", "x"));
  const auto load = [&](const Shape& weights) {
    const ElementType type = ElementType::kFloat32;
    net->LoadWeights(
        {{"a", "", {Tensor::Full(weights, type, 1), Tensor::Full({1, 1, 1, 4}, type, 2)}, {}}},
        "old.caffemodel");
  };
  EXPECT_THAT(
      [&] {
        load({108, 4});
      },
      FailsWith("net.prototxt:2: layer \"a\"", "old.caffemodel are 108 x 4", "needs 4 x 108",
                "\"x\" is 2 x 3 x 6 x 6"));
  EXPECT_EQ(net->params()[1]->asum_data(), 0);
  load({1, 1, 4, 108});
  EXPECT_EQ(net->params()[1]->asum_data(), 8);
}

TEST(NetBuilding, BuildsTheBenchmarkNets) {
  for (const string& name : FileStems("bench/nets", "_infer.prototxt")) {
    Net<float> infer("bench/nets/" + name + "_infer.prototxt", TEST);
    const Net<float> train("bench/nets/" + name + "_train.prototxt", TRAIN);
    const int classes = name == "lenet" ? 10 : 1000;
    EXPECT_EQ(infer.blob("prob").count(1), name == "transformer" ? 64 * 256 : classes);
    EXPECT_EQ(infer.params().size(), train.params().size());
  }
}

}  // namespace
}  // namespace caffe
