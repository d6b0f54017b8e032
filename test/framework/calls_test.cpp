// Sequences of calls, and of sharing between blobs, that a compiled program has to notice.
#include <string>

#include "base/arena.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

const std::string kPair =
    "layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 2] } } }\n";
// y = 2 x + x, behind an inserted Split, which is layer 1.
const std::string kTwoReaders = kPair + R"(
  layer { type: 'Power' bottom: 'x' top: 'twice' power_param { scale: 2 } }
  layer { type: 'Eltwise' bottom: ['twice', 'x'] top: 'y' })";

Tensor Row(const vector<float>& values) {
  return Tensor::FromVector({1, static_cast<int64_t>(values.size())}, values);
}
vector<float> DataOf(const Blob<float>& blob) { return blob.data_tensor().ToVector<float>(); }
vector<float> DiffOf(const Blob<float>& blob) { return blob.diff_tensor().ToVector<float>(); }

TEST(Calls, ANetWithNoLossGoesBackwardFromTheDiffsThatItIsGiven) {
  const auto net = MakeNet(kPair + R"(
    layer { type: 'InnerProduct' bottom: 'x' top: 'y'
            inner_product_param { num_output: 1 weight_filler { value: 2 } } }
    layer { type: 'Power' bottom: 'y' top: 'y' power_param { power: 2 } })");
  for (int round = 1; round <= 2; ++round) {
    net->set_tensor("x", Row({1, 2}));
    net->Forward();
    net->blob("y").set_diff(Row({1}));
    net->Backward();
    EXPECT_THAT(DiffOf(net->blob("x")), ElementsAre(24, 24));
    EXPECT_THAT(DiffOf(*net->params()[0]), ElementsAre(12 * round, 24 * round));
  }
}

TEST(Calls, AWeightWrittenThroughAKeptPointerLeavesTheMasksOfANetWithNoLoss) {
  const auto gradient = [](const std::string& options) {
    const auto net = MakeNet(options + kPair + R"(
      layer { type: 'InnerProduct' bottom: 'x' top: 'y' inner_product_param { num_output: 5000 } }
      layer { type: 'Swish' bottom: 'y' top: 'y' })");
    float* const weights = net->params()[0]->mutable_cpu_data();
    std::fill_n(weights, net->params()[0]->count(), 1.0F);
    net->set_tensor("x", Row({1, 2}));
    net->Forward();
    std::fill_n(weights, net->params()[0]->count(), -1.0F);
    net->blob("y").set_diff(Row(vector<float>(5000, 1)));
    net->Backward();
    return net->blob("x").diff_tensor();
  };
  EXPECT_TRUE(Agree(gradient(""), gradient("force_backward: true "), 0));
}

TEST(Calls, ABackwardPassWithNoDiffsLeavesANetWithNoLossAsLeanAsItWas) {
  const auto net = MakeNet(kPair + R"(
    layer { type: 'Softmax' bottom: 'x' top: 'a' }
    layer { type: 'Softmax' bottom: 'a' top: 'b' }
    layer { type: 'Softmax' bottom: 'b' top: 'y' })");
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  const size_t planned = net->planned_bytes();
  net->ForwardBackward();
  net->ForwardBackward();
  EXPECT_EQ(net->planned_bytes(), planned);
}

TEST(Calls, ARangeAfterAnInsertedSplitReadsWhatTheCallerWrote) {
  const auto net = MakeNet(kTwoReaders);
  net->set_tensor("x", Row({1, 2}));
  net->ForwardFrom(2);
  EXPECT_THAT(DataOf(net->blob("y")), ElementsAre(3, 6));
  net->set_tensor("x", Row({1, 2, 3}));
  net->ForwardFrom(2);
  EXPECT_THAT(DataOf(net->blob("y")), ElementsAre(3, 6, 9));
  net->set_tensor(net->blob_names()[net->top_ids(1)[0]], Row({1, 2, 3, 4}));
  net->ForwardFromTo(2, 2);
  EXPECT_THAT(DataOf(net->blob("twice")), ElementsAre(2, 4, 6, 8));
}

TEST(Calls, AViewLetsGoOfMemoryThatItsBottomHasLeft) {
  const auto net = MakeNet(kTwoReaders);
  Blob<float> first({1, 2});
  Blob<float> second({1, 2});
  first.mutable_cpu_data()[0] = 1;
  second.mutable_cpu_data()[0] = 5;
  for (const Blob<float>* input : {&first, &second}) {
    net->blob("x").ShareData(*input);
    net->Forward();
  }
  EXPECT_THAT(DataOf(net->blob("y")), ElementsAre(15, 0));
  EXPECT_THAT(DataOf(first), ElementsAre(1, 0));
}

TEST(Calls, ABlobThatTheCallerSharesIsWrittenEvenIfItIsNotListed) {
  const auto net = MakeNet(kPair + R"(
    layer { type: 'Power' bottom: 'x' top: 'h' power_param { scale: 2 } }
    layer { type: 'Eltwise' bottom: ['h', 'h'] top: 'y' })");
  net->KeepOnlyOutputs(Net<float>::kForwardOnly);
  const Blob<float> mine({1, 2});
  net->blob("h").ShareData(mine);
  net->set_tensor("x", Row({1, 2}));
  net->Forward();
  EXPECT_THAT(DataOf(mine), ElementsAre(2, 4));
}

TEST(Calls, AWeightMayShareTheMemoryOfAnEarlierTop) {
  const auto net = MakeNet(kPair + R"(
    layer { type: 'Power' bottom: 'x' top: 'filter' power_param { scale: 2 } }
    layer { type: 'InnerProduct' bottom: 'x' top: 'y' inner_product_param { num_output: 1 } })");
  net->params()[0]->ShareData(net->blob("filter"));
  net->set_tensor("x", Row({1, 2}));
  net->Forward();
  EXPECT_THAT(DataOf(net->blob("y")), ElementsAre(10));
}

TEST(Calls, ALossCountsAsItWasBeforeALayerInPlace) {
  const auto net = MakeNet(kPair + R"(
    layer { type: 'Input' top: 'target' input_param { shape { dim: [1, 2] } } }
    layer { type: 'EuclideanLoss' bottom: ['x', 'target'] top: 'loss' }
    layer { type: 'Power' bottom: 'loss' top: 'loss' loss_weight: 1 power_param { scale: 0.5 } })");
  net->set_tensor("x", Row({2, 2}));
  EXPECT_EQ(net->ForwardFrom(0), 4 + 2);
}

TEST(Calls, EachGradientOfAProductReadsTheOtherBottomsAsTheyAreThen) {
  const auto net = MakeNet(R"(force_backward: true
    layer { type: 'Input' top: ['a', 'b', 'c'] input_param { shape { dim: [1, 1] } } }
    layer { type: 'Eltwise' bottom: ['a', 'b', 'c'] top: 'y' eltwise_param { operation: PROD } })");
  net->set_tensor("b", Row({3}));
  net->Forward();
  net->set_tensor("a", Row({2}));
  net->blob("y").set_diff(Row({1}));
  net->Backward();
  EXPECT_THAT(DiffOf(net->blob("c")), ElementsAre(6));
}

TEST(Calls, APassThatFailedCanGoOnFromTheLayerThatFailed) {
  const auto gradient = [](float first_label) {
    const auto net = MakeNet("force_backward: true " + kPair + R"(
      layer { type: 'Input' top: 'label' input_param { shape { dim: [1, 1] } } }
      layer { type: 'TanH' bottom: 'x' top: 'h' }
      layer { type: 'Swish' bottom: 'h' top: 'h' }
      layer { type: 'SoftmaxWithLoss' bottom: ['h', 'label'] top: 'loss' })");
    net->set_tensor("x", Row({-1, 2}));
    net->set_tensor("label", Row({first_label}));
    if (first_label > 1) {
      EXPECT_THAT([&] { net->Forward(); }, FailsWith("label"));
      EXPECT_THAT(DataOf(net->blob("loss")), ElementsAre(0));
    } else {
      net->Forward();
    }
    net->set_tensor("label", Row({1}));
    net->ForwardFrom(4);
    net->Backward();
    return net->blob("x").diff_tensor();
  };
  EXPECT_TRUE(Agree(gradient(7), gradient(1), 0));
}

TEST(Calls, RangesThatStartLaterAndLaterKeepNoOldValues) {
  constexpr int kLayers = 32;
  std::string text = "layer { type: 'Input' top: 'b0' input_param { shape { dim: [100, 100] } } }";
  for (int i = 0; i < kLayers; ++i) {
    text += "layer { type: 'Softmax' bottom: 'b" + std::to_string(i) + "' top: 'b" +
            std::to_string(i + 1) + "' }";
  }
  const auto net = MakeNet(text);
  for (int start = 0; start <= kLayers; ++start) {
    net->ForwardFrom(start);
  }
  EXPECT_LT(dynamic_cast<Arena&>(*net->context().allocator).bytes_in_use(), 2 * kLayers * 40000);
}

}  // namespace
}  // namespace caffe
