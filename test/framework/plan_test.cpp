// What the plan does, and what it must never change.
#include <functional>
#include <thread>

#include "base/arena.hpp"
#include "framework/registry.hpp"
#include "layers/activation/function_layers.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// Squares its bottom, as a layer written for Caffe would.
template <typename Dtype>
class UsersSquareLayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    const Dtype* const x = bottom[0]->cpu_data();
    std::transform(x, x + top[0]->count(), x, top[0]->mutable_cpu_data(), std::multiplies());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    for (int i = 0; i < top[0]->count(); ++i) {
      bottom[0]->mutable_cpu_diff()[i] = 2 * bottom[0]->cpu_data()[i] * top[0]->cpu_diff()[i];
    }
  }
};
const LayerRegistration<UsersSquareLayer> kUsersSquare("UsersSquare", 0);

// Shares its bottom's memory, as Caffe's own view layers do.
template <typename Dtype>
class UsersViewLayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    top[0]->ReshapeLike(*bottom[0]);
    top[0]->ShareData(*bottom[0]);
    top[0]->ShareDiff(*bottom[0]);
  }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {}
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {}
};
const LayerRegistration<UsersViewLayer> kUsersView("UsersView", 0);

template <typename Dtype>
class UsersReLULayer : public ReLULayer<Dtype> {
 public:
  using ReLULayer<Dtype>::ReLULayer;
};
const LayerRegistration<UsersReLULayer> kUsersReLU("UsersReLU", 0);

// Layers 1 to 4 and 6 to 7 are in-place chains, around layer 5.
std::string Chain(const std::string& state,
                  const std::string& middle = "type: 'Power' power_param { power: 2 }") {
  const std::string conv =
      "convolution_param { num_output: 5 kernel_size: 3 weight_filler { type: 'xavier' } }";
  return state + R"(
      layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [2, 3, 8, 7] } } }
      layer { name: "conv" type: "Convolution" bottom: "x" top: "a" )" +
         conv + R"( }
      layer { name: "norm" type: "BatchNorm" bottom: "a" top: "a" }
      layer { name: "scale" type: "Scale" bottom: "a" top: "a" scale_param { bias_term: true } }
      layer { type: "ReLU" bottom: "a" top: "a" }
      layer { bottom: "a" top: "b" )" +
         middle + R"( }
      layer { type: "Convolution" bottom: "b" top: "y" )" +
         conv + R"( }
      layer { type: "ReLU" bottom: "y" top: "y" })";
}
const std::string kTraining = "state { phase: TRAIN } force_backward: true ";

// Every net of one definition gets the same weights and input.
std::unique_ptr<Net<float>> Filled(const std::string& text, bool plan = true) {
  auto net = MakeNet(text, plan);
  Random random(4);
  for (const auto& weight : net->params()) {
    weight->set_data(RandomTensor(weight->dims(), &random, weight->num_axes() == 1 ? 0.2 : -1, 1));
  }
  net->blob("x").set_data(RandomTensor(net->blob("x").dims(), &random));
  return net;
}

void SeedGradient(Net<float>* net) {
  Random random(6);
  net->blob("y").set_diff(RandomTensor(net->blob("y").dims(), &random));
}

void RunBothWays(Net<float>* net) {
  net->Forward();
  SeedGradient(net);
  net->Backward();
}

void ExpectSameResults(const Net<float>& got, const Net<float>& want) {
  EXPECT_TRUE(Agree(got.blob("y").data_tensor(), want.blob("y").data_tensor()));
  EXPECT_TRUE(Agree(got.blob("x").diff_tensor(), want.blob("x").diff_tensor()));
  for (size_t i = 0; i < want.params().size(); ++i) {
    EXPECT_TRUE(Agree(got.params()[i]->data_tensor(), want.params()[i]->data_tensor())) << i;
    // BatchNorm cancels the first bias, whose gradient is then nothing but rounding.
    EXPECT_TRUE(i == 1 || Agree(got.params()[i]->diff_tensor(), want.params()[i]->diff_tensor()))
        << i;
  }
}

void ExpectAsLayerByLayer(const Net<float>& got) {
  const auto want = Filled(Chain(kTraining), false);
  RunBothWays(want.get());
  ExpectSameResults(got, *want);
}

vector<int> StepLengths(const Net<float>& net) {
  vector<int> lengths;
  for (const Step& step : net.steps()) {
    lengths.push_back(step.last - step.first + 1);
  }
  return lengths;
}

TEST(Plan, FusesInPlaceChains) {
  EXPECT_THAT(StepLengths(*MakeNet(Chain(""))), ElementsAre(1, 4, 1, 2));
  EXPECT_THAT(StepLengths(*MakeNet(Chain(kTraining))), ElementsAre(1, 1, 3, 1, 2));
  EXPECT_THAT(StepLengths(*MakeNet(Chain(""), false)), testing::Each(1));
}

TEST(Plan, DoesNotFuseAUsersSubclass) {
  std::string text = Chain("");
  text.replace(text.rfind("ReLU"), 4, "UsersReLU");
  EXPECT_THAT(StepLengths(*MakeNet(text)), ElementsAre(1, 4, 1, 1, 1));
}

TEST(Plan, KeepsImagesChannelsLast) {
  const auto net = Filled(Chain(""));
  net->Forward();
  EXPECT_EQ(net->blob("b").data_tensor().layout(), Layout::kChannelsLast);
}

TEST(Plan, LeavesEveryBlobReadableUnlessOutputsAreListed) {
  const auto net = Filled(Chain(""));
  const auto want = Filled(Chain(""), false);
  net->Forward();
  want->Forward();
  for (const string& name : net->blob_names()) {
    EXPECT_TRUE(Agree(net->blob(name).data_tensor(), want->blob(name).data_tensor())) << name;
  }
  net->KeepOnly({"b"}, Net<float>::kForwardOnly);
  net->Forward();
  EXPECT_TRUE(Agree(net->blob("b").data_tensor(), want->blob("b").data_tensor()));
  EXPECT_THAT([&] { net->blob("a").cpu_data(); }, FailsWith("not among the outputs"));
  EXPECT_THAT([&] { net->Backward(); }, FailsWith("only runs forward"));
}

TEST(Plan, KeptPointersStayLive) {
  const auto net = Filled(Chain(""));
  const auto want = Filled(Chain(""), false);
  const vector<float*> written = {net->blob("x").mutable_cpu_data(),
                                  net->params()[0]->mutable_cpu_data(),
                                  net->params()[2]->mutable_cpu_data()};
  const float* const output = net->blob("y").cpu_data();
  net->KeepOnlyOutputs(Net<float>::kForwardOnly);
  for (int round = 0; round < 3; ++round) {
    net->Forward();  // Gives what is derived from the weights the chance to be kept.
    net->Forward();
    written[round][1] = 3;
    (round == 0 ? &want->blob("x") : want->params()[2 * round - 2].get())->mutable_cpu_data()[1] =
        3;
    net->Forward();
    want->Forward();
    const Tensor seen =
        Tensor::Borrow(const_cast<float*>(output), net->blob("y").dims(), ElementType::kFloat32);
    EXPECT_TRUE(Agree(seen, want->blob("y").data_tensor())) << round;
  }
}

TEST(Plan, SeesWeightsThatWereReplaced) {
  const auto net = Filled(Chain(""));
  const auto want = Filled(Chain(""), false);
  for (size_t i = 0; i < net->params().size(); ++i) {
    for (Net<float>* each : {net.get(), want.get()}) {
      each->Forward();
      each->Forward();
      each->params()[i]->scale_data(1.5);
      each->Forward();
    }
    EXPECT_TRUE(Agree(net->blob("y").data_tensor(), want->blob("y").data_tensor())) << i;
  }
}

TEST(Plan, AUsersLayerWorksBetweenFusedSteps) {
  const auto net = Filled(Chain(kTraining, "type: 'UsersSquare'"));
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  RunBothWays(net.get());
  ExpectAsLayerByLayer(*net);
}

TEST(Plan, AUsersLayerMayShareMemory) {
  const auto net = Filled(Chain(kTraining, "type: 'UsersView'"));
  const auto want = Filled(Chain(kTraining, "type: 'Split'"), false);
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  for (int round = 0; round < 2; ++round) {
    RunBothWays(net.get());
    RunBothWays(want.get());
  }
  ExpectSameResults(*net, *want);
}

TEST(Plan, RangesMayCutThroughAStep) {
  for (int forward_cut = 0; forward_cut <= 7; ++forward_cut) {
    for (int backward_cut = 0; backward_cut <= 7; ++backward_cut) {
      SCOPED_TRACE(testing::Message() << forward_cut << ", " << backward_cut);
      const auto net = Filled(Chain(kTraining));
      net->ForwardTo(forward_cut);
      net->ForwardFrom(forward_cut + 1);
      SeedGradient(net.get());
      net->BackwardTo(backward_cut);
      net->BackwardFrom(backward_cut - 1);
      ExpectAsLayerByLayer(*net);
    }
  }
}

TEST(Plan, LayersMayBeCalledDirectlyAfterAFusedPass) {
  const auto net = Filled(Chain(kTraining));
  net->Forward();
  SeedGradient(net.get());
  for (int i = 7; i >= 0; --i) {
    net->layers()[i]->Backward(net->top_vecs()[i], net->bottom_need_backward()[i],
                               net->bottom_vecs()[i]);
  }
  ExpectAsLayerByLayer(*net);
}

TEST(Plan, FollowsAnInputThatIsReshaped) {
  const auto net = Filled(Chain(""));
  const auto want = Filled(Chain(""), false);
  for (const Shape& shape : {Shape{1, 3, 9, 12}, Shape{3, 3, 5, 5}, Shape{1, 3, 9, 12}}) {
    for (Net<float>* each : {net.get(), want.get()}) {
      Random random(8);
      each->blob("x").Resize(shape);
      each->blob("x").set_data(RandomTensor(shape, &random));
      each->Forward();
    }
    EXPECT_TRUE(Agree(net->blob("y").data_tensor(), want->blob("y").data_tensor()));
  }
  net->blob("x").Reshape(1, 4, 8, 8);
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("layer \"conv\"", "for 3 channels"));
}

TEST(Plan, AnInPlaceLayerDoesNotSpoilTheGradientOfTheOneBefore) {
  const auto text = [](const std::string& between) {
    return kTraining +
           "layer { type: 'Input' top: 'x' input_param { shape { dim: [4, 9] } } }"
           "layer { type: 'Softmax' bottom: 'x' top: '" +
           between +
           "' }"
           "layer { type: 'Sigmoid' bottom: '" +
           between + "' top: '" + (between == "y" ? "y" : "c") +
           "' }"
           "layer { type: 'Swish' bottom: '" +
           (between == "y" ? "y" : "c") + "' top: 'y' }";
  };
  const auto in_place = Filled(text("y"));
  const auto apart = Filled(text("b"));
  in_place->blob("y").cpu_data();
  RunBothWays(in_place.get());
  RunBothWays(apart.get());
  ExpectSameResults(*in_place, *apart);
}

// A residual block with no layer in place, and two branches that are joined.
std::string Block(const std::string& state) {
  const std::string conv = "convolution_param { num_output: 3 kernel_size: 3 pad: 1 }";
  return state + R"(
      layer { type: "Input" top: "x" input_param { shape { dim: [2, 3, 8, 7] } } }
      layer { type: "Convolution" bottom: "x" top: "a" )" +
         conv + R"( }
      layer { type: "BatchNorm" bottom: "a" top: "b" }
      layer { type: "Eltwise" bottom: "x" bottom: "b" top: "sum" }
      layer { type: "ReLU" bottom: "sum" top: "c" }
      layer { type: "Convolution" bottom: "c" top: "left" )" +
         conv + R"( }
      layer { type: "Convolution" bottom: "c" top: "right" )" +
         conv + R"( }
      layer { type: "Concat" bottom: "right" bottom: "left" top: "y" })";
}

TEST(Plan, FusesThroughBlobsThatNobodyReads) {
  const auto net = Filled(Block(""));
  // The sum and its ReLU are one pass, which writes both blobs.
  EXPECT_THAT(StepLengths(*net), ElementsAre(1, 1, 1, 1, 2, 1, 1, 1, 1));
  net->KeepOnly({"b", "y"}, Net<float>::kForwardOnly);
  EXPECT_THAT(StepLengths(*net), ElementsAre(1, 1, 2, 2, 1, 1, 1, 1));
  net->KeepOnlyOutputs(Net<float>::kForwardOnly);
  EXPECT_THAT(StepLengths(*net), ElementsAre(1, 1, 4, 1, 1, 1, 1));

  const auto trained = Filled(Block(kTraining));
  const auto want = Filled(Block(kTraining), false);
  trained->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  EXPECT_THAT(StepLengths(*trained), ElementsAre(1, 1, 1, 3, 1, 1, 1, 1));
  RunBothWays(trained.get());
  RunBothWays(want.get());
  ExpectSameResults(*trained, *want);
}

TEST(Plan, ABlobThatAStepSkipsIsAnErrorToReadUnlessItWasHandedOut) {
  const auto net = Filled(Block(kTraining));
  const auto want = Filled(Block(kTraining), false);
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  net->Forward();
  EXPECT_THAT([&] { net->blob("sum").cpu_data(); }, FailsWith("not among the outputs"));

  const auto watched = Filled(Block(kTraining));
  const float* const sum = watched->blob("sum").cpu_data();
  watched->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  watched->Forward();
  want->Forward();
  EXPECT_NEAR(sum[5], want->blob("sum").cpu_data()[5], 1e-4);
}

TEST(Plan, WithOutputsListedABackwardRangeMayCutAResidualStep) {
  const auto net = Filled(Block(kTraining));
  const auto want = Filled(Block(kTraining), false);
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  net->Forward();
  SeedGradient(net.get());
  net->BackwardTo(6);
  net->BackwardFromTo(5, 5);
  net->BackwardFrom(4);
  RunBothWays(want.get());
  ExpectSameResults(*net, *want);
  EXPECT_THAT([&] { net->Backward(); }, FailsWith("only once for each forward pass"));
}

TEST(Plan, WritesBranchesStraightIntoTheirConcat) {
  const auto net = Filled(Block(""));
  net->Forward();
  EXPECT_EQ(net->blob("right").data_tensor().raw_data(), net->blob("y").data_tensor().raw_data());
}

TEST(Plan, AWriteToASplitBlobReachesTheLayersAfterIt) {
  const auto net = Filled(Block(""));
  net->Forward();
  std::fill_n(net->blob("c").mutable_cpu_data(), net->blob("c").count(), 0.0F);
  net->ForwardFrom(7);
  EXPECT_EQ(net->blob("left").data_at(1, 2, 3, 4), net->layers()[7]->blobs()[1]->data_at({2}));
}

TEST(Plan, ALossWeightMayBeChangedThroughTheDiff) {
  const auto net = Filled(kTraining +
                          "layer { type: 'Input' top: 'x' input_param { shape { dim: 1 } } }"
                          "layer { type: 'Power' bottom: 'x' top: 'y' loss_weight: 2 }");
  net->blob("y").mutable_cpu_diff()[0] *= 3;
  EXPECT_FLOAT_EQ(net->ForwardBackward(), 6 * net->blob("x").data_at({0}));
  EXPECT_EQ(net->blob("x").diff_at({0}), 6);
}

TEST(Plan, ListingOutputsReusesMemory) {
  std::string text = "layer { type: 'Input' top: 'b0' input_param { shape { dim: [1000, 100] } } }";
  for (int i = 0; i < 20; ++i) {
    text += "layer { type: 'Softmax' bottom: 'b" + std::to_string(i) + "' top: 'b" +
            std::to_string(i + 1) + "' }";
  }
  const auto net = MakeNet(text);
  EXPECT_EQ(net->planned_bytes(), 21 * 400000);
  net->KeepOnlyOutputs(Net<float>::kForwardOnly);
  EXPECT_EQ(net->planned_bytes(), 3 * 400000);
  net->Forward();
  EXPECT_NEAR(dynamic_cast<Arena&>(*net->context().allocator).peak_bytes(), 2 * 400000, 1000);
}

TEST(Plan, ASeedFixesEveryBitOnWhicheverThreadRunsTheNet) {
  const auto run = [](bool on_another_thread) {
    Caffe::set_random_seed(9);
    const auto net = MakeNet(Chain(kTraining, "type: 'Dropout'"));
    Random random(1);
    net->blob("x").set_data(RandomTensor(net->blob("x").dims(), &random));
    on_another_thread ? std::thread(RunBothWays, net.get()).join() : RunBothWays(net.get());
    return net->params()[0]->diff_tensor().ToVector<float>();
  };
  EXPECT_EQ(run(false), run(true));
}

}  // namespace
}  // namespace caffe
