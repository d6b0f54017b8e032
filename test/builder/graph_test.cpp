#include "builder/graph.hpp"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "builder/doppio.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe::builder {
namespace {

// "NAME(BOTTOMS)TOPS" for each layer.
std::string WiringOf(const Graph& graph) {
  const NetParameter definition = graph.Definition();
  std::string text;
  for (const LayerParameter& layer : definition.layer()) {
    text += layer.name() + "(";
    for (const std::string& bottom : layer.bottom()) {
      text += (text.back() == '(' ? "" : ",") + bottom;
    }
    text += ")" + (layer.top().empty() ? "" : layer.top(0)) + " ";
  }
  return text;
}

TEST(Graph, NamesAndWiresItsNodes) {
  const Node fc = InnerProduct(2).Named("fc");
  const std::vector<std::pair<Graph, std::string>> rows = {
      {Relu() << Tanh(), "relu1(data)relu1 tanh1(relu1)relu1 "},
      {fc << Relu().Named("relu1") << Relu(), "fc(data)fc relu1(fc)relu1 relu2(relu1)relu1 "},
      {Flatten() << Relu(), "flatten1(data)flatten1 relu1(flatten1)relu1 "},
      {fc << Sum(Identity(), Relu()), "fc(data)fc relu1(fc)relu1 eltwise1(fc,relu1)eltwise1 "},
      {fc << Relu() << Concat(Identity(), From("fc"), From("data")),
       "fc(data)fc relu1(fc)relu1 concat1(relu1,fc,data)concat1 "},
      {fc << EuclideanLoss("data").Named("loss") << Relu(),
       "fc(data)fc loss(fc,data)loss relu1(fc)relu1 "},
      {AnyLayer("Slice", "top: ['a', 'b']") << AnyLayer("Silence", "bottom: 'b'") << Softmax(),
       "slice1(data)a silence1(b) softmax1(a)softmax1 "},
  };
  for (const auto& [rest, wiring] : rows) {
    const Graph graph = Input({1, 2}) << rest;
    EXPECT_EQ(WiringOf(graph), "data()data " + wiring);
    EXPECT_NO_THROW(graph.Build()->Forward()) << wiring;
  }
}

TEST(Graph, EachNodeIsTheLayerThatPrototxtGives) {
  const std::string xavier = " weight_filler { type: 'xavier' } }";
  const std::vector<std::pair<Node, std::string>> rows = {
      {Convolution(6, {3, 1}).Stride({1, 2}).Pad({2, 0}).Dilation(2).Groups(2).NoBias(),
       "'Convolution' convolution_param { num_output: 6 kernel_h: 3 kernel_w: 1 stride: [1, 2] "
       "pad: [2, 0] dilation: 2 group: 2 bias_term: false" +
           xavier},
      {Deconvolution(3, 2).Stride(2).Bias(Uniform(1, 2)),
       "'Deconvolution' convolution_param { num_output: 3 kernel_size: 2 stride: 2 "
       "bias_filler { type: 'uniform' min: 1 max: 2 }" +
           xavier},
      {InnerProduct(3).Weights(Gaussian(2, 1)).NoBias(),
       "'InnerProduct' inner_product_param { num_output: 3 bias_term: false "
       "weight_filler { type: 'gaussian' std: 2 mean: 1 } }"},
      {MaxPool(3, 2), "'Pooling' pooling_param { kernel_size: 3 stride: 2 }"},
      {AveragePool({3, 2}, {2, 1}).Pad({1, 0}).RoundDown(),
       "'Pooling' pooling_param { pool: AVE kernel_h: 3 kernel_w: 2 stride_h: 2 stride_w: 1 "
       "pad_h: 1 pad_w: 0 round_mode: FLOOR }"},
      {GlobalMaxPool(), "'Pooling' pooling_param { global_pooling: true }"},
      {Relu(0.1), "'ReLU' relu_param { negative_slope: 0.1 }"},
      {PRelu().Weights(Constant(3)), "'PReLU' prelu_param { filler { value: 3 } }"},
      {Elu(2), "'ELU' elu_param { alpha: 2 }"},
      {Sigmoid(), "'Sigmoid'"},
      {Dropout(0.25), "'Dropout' dropout_param { dropout_ratio: 0.25 }"},
      {BatchNorm(), "'BatchNorm'"},
      {Scale().Weights(Msra()).Bias(Constant(1)),
       "'Scale' scale_param { filler { type: 'msra' } bias_term: true bias_filler { value: 1 } }"},
      {Lrn(3, 2, 0.5), "'LRN' lrn_param { local_size: 3 alpha: 2 beta: 0.5 }"},
      {Softmax(-1), "'Softmax' softmax_param { axis: 3 }"},
      {Reshape({0, -1, 3}), "'Reshape' reshape_param { shape { dim: [0, -1, 3] } }"},
      {Expand({2, 1, 1, 1, 1}), "'Expand' expand_param { shape { dim: [2, 1, 1, 1, 1] } }"},
      {Product(Identity(), Identity()), "'Power' power_param { power: 2 }"},
      {Max(Identity(), AnyLayer("Power", "power_param { scale: -1 }")), "'AbsVal'"},
      {Concat({Identity(), Identity()}, 2), "'Tile' tile_param { axis: 2 tiles: 2 }"},
  };
  Random random(1);
  const Tensor x = RandomTensor({2, 4, 6, 6}, &random);
  const auto run = [&](Net<float>* net) {
    net->set_tensor("data", x);
    return net->Forward()[0]->data_tensor();
  };
  for (const auto& [node, definition] : rows) {
    Caffe::set_random_seed(1);
    const Tensor built = run((Input(x.shape()) << node).Build(TRAIN).get());
    Caffe::set_random_seed(1);
    const auto written = MakeNet(R"(state { phase: TRAIN }
      layer { type: 'Input' top: 'data' input_param { shape { dim: [2, 4, 6, 6] } } }
      layer { bottom: 'data' top: 'y' type: )" +
                                 definition + "}");
    EXPECT_TRUE(Agree(built, run(written.get()))) << definition;
  }
}

TEST(Graph, GivesEachPhaseItsOwnLayersAndWeights) {
  const auto times = [](float factor) {
    return InnerProduct(1).NoBias().Weights(Values(Tensor::FromVector<float>({1}, {factor})));
  };
  Graph graph;
  graph << Input({1, 1}) << Flatten() << Relu(0.5).OnlyIn(TRAIN) << Relu(0.5).OnlyIn(TRAIN)
        << times(1).Named("x") << times(2).Named("y").OnlyIn(TRAIN) << From("x")
        << times(3).Named("y").OnlyIn(TEST) << Flatten().Named("z");
  for (const auto& [phase, result] : {std::pair(TRAIN, -2), {TEST, -12}}) {
    NetParameter stored = graph.ToProto();
    stored.mutable_state()->set_phase(phase);
    Net<float> from_proto(stored);
    const auto built = graph.Build(phase);
    for (Net<float>* net : {built.get(), &from_proto}) {
      net->set_tensor("data", Tensor::FromVector<float>({1, 1}, {-4}));
      net->Forward();
      EXPECT_EQ(net->tensor("z").Item(), result);
    }
  }
}

TEST(Graph, CarriesGivenWeightsIntoItsNetParameter) {
  WriteNpy(ScratchPath("w.npy"), Tensor::FromVector<double>({2, 2}, {1, 2, 3, 4}));
  Graph graph("lookup");
  graph << Input("words", {1}, ElementType::kInt64)
        << Embed(2, 2).Weights(Values(Tensor::FromVector<float>({2, 2}, {0, 0, 1, 10})))
        << InnerProduct(2).Named("y").Weights(Npy(ScratchPath("w.npy"))).Bias(Constant(0.5))
        << InnerProduct(1).Weights(Values(Tensor::Full({2}, ElementType::kInt8, 1))).OnlyIn(TEST);
  EXPECT_EQ(graph.Definition().layer(2).blobs_size(), 0);
  WriteBinaryProto(graph.ToProto(), ScratchPath("net.caffemodel"));
  WritePrototxt(graph.Definition(), ScratchPath("net.prototxt"));

  const auto expect_results = [](auto&& net) {
    net.set_tensor("words", Tensor::Full({1}, ElementType::kInt64, 1));
    EXPECT_EQ(net.Forward()[0]->data_tensor().Item(), 65);
    EXPECT_THAT(net.tensor("y").template ToVector<float>(), testing::ElementsAre(21.5, 43.5));
    EXPECT_EQ(net.name(), "lookup");
  };
  Net<float> from_files(ScratchPath("net.prototxt"), TEST);
  from_files.CopyTrainedLayersFrom(ScratchPath("net.caffemodel"));
  expect_results(from_files);
  expect_results(Net<float>(graph.ToProto()));
  expect_results(*graph.Build<double>());
}

TEST(Graph, ADeviceHintFallsBackAndLeavesTheThreadsMode) {
  const auto net = (Input({1}) << Sigmoid().Named("y") << Prefer(Caffe::GPU)).Build();
  net->Forward();
  EXPECT_EQ(net->tensor("y").Item(), 0.5);
  EXPECT_EQ(Caffe::mode(), Caffe::CPU);
}

TEST(Graph, SaysWhatIsWrongAndWhere) {
  const Node input = Input({1, 3, 4, 4});
  const WeightSource pair = Values(Tensor::Full({2}, ElementType::kFloat32, 1));
  const std::vector<std::pair<Graph, std::string>> rows = {
      {Relu(), "\"relu1\" (ReLU): nothing comes before it"},
      {Concat(Identity(), input), "(Concat): nothing comes before it"},
      {input << Relu().Named("data"), "an earlier layer has this name"},
      {input << AnyLayer("Relu"), "Did you mean \"ReLU\""},
      {input << From("dada") << Relu(), "\"dada\""},
      {input << Convolution(2, 5), "\"convolution1\" (Convolution)"},
      {input << Convolution(2, 1).Weights(pair),
       "is 2, but weight blob 0 needs to be 2 x 3 x 1 x 1"},
      {input << Convolution(2, 1).NoBias().Bias(pair),
       "given weight blob 1, but has 1 weight blob"},
      {input << Convolution(2, 1).Bias(Npy("absent.npy")), "(Convolution): absent.npy"},
      {input << BatchNorm().Weights(Xavier()), "no filler for weight blob 0"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT([&] { row.first.Build(); }, FailsWith(row.second));
  }
  EXPECT_THAT([] { Convolution(2, 3).Pad(-1); }, FailsWith("the padding is -1"));
  EXPECT_THAT([] { Relu().Options("relu_parm {}"); }, FailsWith("a ReLU layer", "relu_param"));
}

}  // namespace
}  // namespace caffe::builder
