// Shapes, views and selections, where a table of gradients would notice nothing.
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

TEST(TopShapes, FollowCaffe) {
  const Shape image = {2, 3, 6, 5};
  const std::vector<std::tuple<std::string, Shape, Shape>> rows = {
      {"'Reshape' reshape_param { shape { dim: [0, -1, 1, 1] } }", image, {2, 90, 1, 1}},
      {"'Reshape' reshape_param { shape { dim: [0, -1] } }", {0, 3, 2}, {0, 6}},
      {"'Reshape' reshape_param { shape { dim: [-1, 0] } num_axes: 3 }", image, {12, 3, 5}},
      {"'Reshape' reshape_param { shape { dim: 1 } axis: -1 }", image, {2, 3, 6, 5, 1}},
      {"'Reshape' reshape_param { shape { dim: 1 } axis: 2 num_axes: 0 }", image, {2, 3, 1, 6, 5}},
      {"'Reshape' reshape_param { shape { dim: -1 } axis: -4 num_axes: 2 }", image, {2, 18, 5}},
      {"'Reshape' reshape_param { shape { dim: -1 } }", {}, {1}},
      {"'Flatten' flatten_param { axis: 0 end_axis: -2 }", image, {36, 5}},
      {"'ArgMax'", {2, 3}, {2, 1, 1}},
      {"'ArgMax' argmax_param { out_max_val: true top_k: 4 }", image, {2, 2, 4, 1}},
      {"'ArgMax' argmax_param { out_max_val: true top_k: 4 axis: -2 }", image, {2, 3, 4, 5}},
      {"'Reduction'", image, {}},
      {"'SPP' spp_param { pyramid_height: 1 }", image, {2, 3, 1, 1}},
      {"'SPP' spp_param { pyramid_height: 2 }", image, {2, 15}},
  };
  for (const auto& [definition, input, output] : rows) {
    LoneLayer lone("type: " + definition, {Tensor::Full(input, ElementType::kFloat32, 1)});
    EXPECT_EQ(lone.Forward().shape(), output) << definition;
  }
}

TEST(ArgMax, RanksTheLaterOfEqualsFirstAndNanLast) {
  LoneLayer lone("type: 'ArgMax' argmax_param { top_k: 4 }", {Floats({1, 4}, {2, -1, NAN, 2})});
  EXPECT_THAT(lone.Forward().ToVector<float>(), testing::ElementsAre(3, 0, 1, 2));
}

TEST(Views, CopyNothingAndSurviveALayerInPlace) {
  for (const bool plan : {true, false}) {
    const auto net = MakeNet(R"(force_backward: true
      layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 4] } } }
      layer { type: 'Exp' bottom: 'x' top: 'e' }
      layer { type: 'Reshape' bottom: 'e' top: 'r' reshape_param { shape { dim: [1, 2, 2] } } }
      layer { type: 'Flatten' bottom: 'r' top: 'f' }
      layer { type: 'Power' bottom: 'f' top: 'f' power_param { power: 2 } }
      layer { type: 'Reduction' bottom: 'f' top: 'loss' loss_weight: 1 })",
                             plan);
    net->blob("x").set_data(Floats({1, 4}, {0, std::log(2.0F), std::log(3.0F), 0}));
    net->Forward();
    net->Backward();
    EXPECT_EQ(net->blob("r").data_tensor().raw_data(), net->blob("e").data_tensor().raw_data());
    EXPECT_TRUE(Agree(net->blob("e").data_tensor(), Floats({1, 4}, {1, 2, 3, 1})));
    EXPECT_TRUE(Agree(net->blob("x").diff_tensor(), Floats({1, 4}, {2, 8, 18, 2})));
  }
}

TEST(Parameter, IsReadByABackwardPassThatStopsAboveIt) {
  const auto net = MakeNet(R"(force_backward: true
    layer { type: 'Input' top: 'x' input_param { shape { dim: 5000 } } }
    layer { type: 'Parameter' top: 'p' parameter_param { shape { dim: 5000 } } }
    layer { type: 'Eltwise' bottom: ['x', 'p'] top: 'y' eltwise_param { operation: PROD } }
    layer { type: 'Reduction' bottom: 'y' top: 'loss' loss_weight: 1 })");
  const Tensor twos = Tensor::Full({5000}, ElementType::kFloat32, 2);
  net->params()[0]->set_data(twos);
  net->KeepOnly({"x", "loss"}, Net<float>::kForwardAndBackward);
  net->Forward();
  net->BackwardTo(2);
  EXPECT_TRUE(Agree(net->blob("x").diff_tensor(), twos, 0));
}

TEST(Filter, TakesItsShapeFromTheSelectorAfterSetUp) {
  LoneLayer lone("type: 'Filter'", {Floats({3, 1}, {7, 8, 9}), Floats({3}, {1, 0, -0.5})});
  EXPECT_EQ(lone.top[0]->shape(0), 3);
  lone.layer->Reshape(lone.bottom, lone.top);
  EXPECT_EQ(lone.top[0]->shape(0), 2);
  EXPECT_THAT(lone.Forward().ToVector<float>(), testing::ElementsAre(7, 9));
}

TEST(Filter, LaterLayersSurviveAnEmptySelection) {
  for (const bool plan : {true, false}) {
    const auto net = MakeNet(R"(force_backward: true state { phase: TRAIN }
      layer { type: 'Input' top: ['x', 'label', 'flag']
              input_param { shape { dim: [3, 2, 4, 4] } shape { dim: 3 } shape { dim: 3 } } }
      layer { type: 'AbsVal' bottom: 'flag' top: 'keep' }
      layer { type: 'Filter' bottom: ['x', 'label', 'keep'] top: ['y', 'target'] }
      layer { type: 'Convolution' bottom: 'y' top: 'conv'
              convolution_param { num_output: 2 kernel_size: 3 weight_filler { type: 'xavier' } } }
      layer { type: 'PReLU' bottom: 'conv' top: 'conv' }
      layer { type: 'Pooling' bottom: 'conv' top: 'pool' pooling_param { kernel_size: 2 } }
      layer { type: 'Reshape' bottom: 'pool' top: 'row' reshape_param { shape { dim: [0, -1] } } }
      layer { type: 'InnerProduct' bottom: 'row' top: 'score'
              inner_product_param { num_output: 2 weight_filler { type: 'xavier' } } }
      layer { type: 'HingeLoss' bottom: ['score', 'target'] top: 'hinge' }
      layer { type: 'SoftmaxWithLoss' bottom: ['score', 'target'] top: 'loss' })",
                             plan);
    net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
    net->Reshape();
    EXPECT_EQ(net->blob("score").shape(0), 3);
    for (const float flag : {0, 1, 0}) {
      net->blob("flag").set_data(Floats({3}, {flag, 0, flag}));
      net->Forward();
      net->Backward();
      EXPECT_EQ(net->blob("score").shape(0), 2 * flag);
      EXPECT_EQ(net->blob("hinge").data_tensor().Item(), 2 * flag);
      EXPECT_NEAR(net->blob("loss").data_tensor().Item(), flag * std::log(2), 1e-6);
      EXPECT_EQ(net->blob("x").asum_diff() > 0, flag > 0);
      net->Reshape();  // With the plan on, the selector is gone by now.
    }
  }
}

}  // namespace
}  // namespace caffe
