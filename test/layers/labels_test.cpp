// Labels and indices: out of range, ignored, and without a gradient.
#include <cmath>
#include <string>
#include <vector>

#include "io/atomic_file.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

Tensor TwoScoresEach() { return Floats({2, 2}, {0.3, 0.7, 0.6, 0.4}); }

TEST(Labels, OutsideTheRangeAreErrors) {
  const Tensor scores = TwoScoresEach();
  for (const auto& [wrong, shown] :
       {std::pair(2.0F, "is 2,"), {-1, "is -1,"}, {0.5, "is 0.5,"}, {NAN, "is nan,"}}) {
    const Tensor labels = Floats({2}, {1, wrong});
    const std::vector<std::pair<std::string, std::vector<Tensor>>> rows = {
        {"type: 'BatchReindex'", {scores, labels}},
        {"type: 'Embed' embed_param { input_dim: 2 num_output: 3 }", {labels}},
        {"type: 'HingeLoss'", {scores, labels}},
        {"type: 'InfogainLoss'", {scores, labels, scores}},
        {"type: 'MultinomialLogisticLoss'", {scores, labels}},
    };
    for (const auto& [definition, inputs] : rows) {
      LoneLayer lone(definition, inputs);
      EXPECT_THAT([&] { lone.Forward(); }, FailsWith("at position 1", shown, "from 0 to 1"))
          << definition;
    }
  }
}

TEST(SigmoidTargets, MustBeProbabilitiesOrIgnoredInEveryBatch) {
  const Tensor scores = Floats({1, 3}, {1, -2, 0});
  LoneLayer lone("type: 'SigmoidCrossEntropyLoss' loss_param { ignore_label: 255 }",
                 {scores, Floats({1, 3}, {0, 1.002, 255})});
  EXPECT_TRUE(std::isfinite(lone.Forward().Item()));
  for (const float wrong : {-1.0F, 2.0F, NAN}) {
    EXPECT_THAT(
        [&] {
          lone.Forward({scores, Floats({1, 3}, {0, wrong, 1})}).Item();
        },
        FailsWith("target at position 1", "from 0 to 1", "Rescale"));
  }
}

TEST(Labels, SmoothedAndWeightedGivePyTorchsLoss) {
  const Tensor scores = Floats({4, 3}, {1, -2, 0.5, 0, 3, 1, 2, 2, -1, 0.5, 0, 0});
  for (const auto& [options, loss] :
       {std::pair("label_smoothing: 0.25", 1.3784955),
        {"class_weight: [0.125, 0.25, 0.0625]", 1.1937924},
        {"label_smoothing: 0.25 class_weight: [2, 1, 0.5]", 1.1104122}}) {
    LoneLayer lone(
        std::string("type: 'SoftmaxWithLoss' loss_param { ignore_label: 9 ") + options + " }",
        {scores, Floats({4}, {0, 2, 9, 1})});
    EXPECT_NEAR(lone.Forward().Item(), loss, 1e-6) << options;
    EXPECT_EQ(lone.Forward({scores, Floats({4}, {9, 9, 9, 9})}).Item(), 0) << options;
    EXPECT_THAT(lone.Backward().ToVector<float>(), testing::Each(0)) << options;
  }
}

TEST(Labels, AllIgnoredGiveNoLossAndNoGradient) {
  const std::string ignoring = " loss_param { ignore_label: -1 normalization: VALID }";
  const Tensor scores = TwoScoresEach();
  LoneLayer infogain("type: 'InfogainLoss'" + ignoring, {scores, Floats({2}, {-1, -1}), scores});
  LoneLayer sigmoid("type: 'SigmoidCrossEntropyLoss'" + ignoring,
                    {scores, Floats({2, 2}, {-1, -1, -1, -1})});
  for (LoneLayer* lone : {&infogain, &sigmoid}) {
    EXPECT_EQ(lone->Forward().Item(), 0);
    EXPECT_THAT(lone->Backward().ToVector<float>(), testing::Each(0));
  }
}

TEST(Labels, AreLeftOutOfForceBackward) {
  const auto net = MakeNet(R"(force_backward: true
    layer { type: 'Input' top: ['x', 'label', 'gain']
            input_param { shape { dim: [2, 2] } shape { dim: 2 } shape { dim: [2, 2] } } }
    layer { type: 'ContrastiveLoss' bottom: ['x', 'x', 'label'] }
    layer { type: 'InfogainLoss' bottom: ['x', 'label', 'gain'] }
    layer { type: 'Filter' bottom: ['x', 'label'] top: 'kept' }
    layer { type: 'BatchReindex' bottom: ['x', 'label'] top: 'picked' }
    layer { type: 'Embed' bottom: 'label' top: 'vectors'
            embed_param { input_dim: 2 num_output: 3 } })");
  net->blob("gain").set_data(TwoScoresEach());
  net->Forward();
  net->Backward();
  EXPECT_GT(net->blob("x").asum_diff(), 0);
  EXPECT_EQ(net->blob("label").asum_diff() + net->blob("gain").asum_diff(), 0);
}

TEST(InfogainLoss, WithTheIdentityFromAFileBesideTheNetIsSoftmaxWithLoss) {
  BlobProto identity;
  ToBlobProto(Floats({1, 1, 2, 2}, {1, 0, 0, 1}), Tensor(), &identity);
  WriteBinaryProto(identity, testing::TempDir() + "/identity.binaryproto");
  WriteFileAtomically(testing::TempDir() + "/infogain.prototxt", R"(
    layer { type: 'Input' top: ['x', 'label']
            input_param { shape { dim: [2, 2] } shape { dim: 2 } } }
    layer { type: 'InfogainLoss' bottom: ['x', 'label'] top: ['loss', 'prob']
            infogain_loss_param { source: 'identity.binaryproto' } })");
  Net<float> net(ReadNet(testing::TempDir() + "/infogain.prototxt"));
  LoneLayer softmax("type: 'SoftmaxWithLoss'", {TwoScoresEach(), Floats({2}, {1, 1})}, 2);
  net.blob("x").set_data(softmax.bottom[0]->data_tensor());
  net.blob("label").set_data(softmax.bottom[1]->data_tensor());
  net.Forward();
  EXPECT_TRUE(Agree(net.blob("loss").data_tensor(), softmax.Forward(), 1e-5));
  EXPECT_TRUE(Agree(net.blob("prob").data_tensor(), softmax.top[1]->data_tensor(), 1e-5));
}

TEST(ContrastiveLoss, TakesAnyIntegerButZeroAsSimilar) {
  const auto loss = [](float label) {
    const std::vector<Tensor> pair = {Floats({1, 1}, {0}), Floats({1, 1}, {2}),
                                      Floats({1}, {label})};
    return LoneLayer("type: 'ContrastiveLoss'", pair).Forward().Item();
  };
  for (const auto& [label, want] : {std::pair(1.0F, 2), {7, 2}, {-1, 2}, {0, 0}, {0.5, 0}}) {
    EXPECT_EQ(loss(label), want) << label;
  }
}

}  // namespace
}  // namespace caffe
