// Broadcasting within a planned net.
#include <string>
#include <utility>
#include <vector>

#include "test/nets.hpp"

namespace caffe {
namespace {

TEST(Broadcasting, FollowsNumPyInEachOperation) {
  const std::vector<std::pair<std::string, std::vector<float>>> rows = {
      {"SUM", {3, 4, 7, 6, 7, 10}}, {"PROD", {2, 3, 6, 8, 12, 24}}, {"MAX", {2, 3, 6, 4, 4, 6}}};
  for (const auto& [operation, expected] : rows) {
    const auto net = MakeNet(R"(
      layer { type: 'Input' top: ['a', 'b'] input_param { shape { dim: [2, 1] } shape { dim: 3 } } }
      layer { type: 'Eltwise' bottom: ['a', 'b'] top: 'y' eltwise_param { broadcast: true operation: )" +
                             operation + "} }");
    net->set_tensor("a", Tensor::FromVector<float>({2, 1}, {1, 4}));
    net->set_tensor("b", Tensor::FromVector<float>({3}, {2, 3, 6}));
    net->Forward();
    EXPECT_TRUE(Agree(net->tensor("y"), Tensor::FromVector({2, 3}, expected), 0)) << operation;
  }
}

// One plan sees equal shapes, then each side of the sum broadcast, then equal shapes again.
TEST(Broadcasting, AFusedSumStaysRightAsShapesChange) {
  const std::string convolution = R"(
    layer { name: 'conv' type: 'Convolution' bottom: 'x' top: 'h'
            convolution_param { num_output: 3 kernel_size: 1 weight_filler { type: 'xavier' } } })";
  // With a small scale the ReLU would pass or block whole channels, and the gradient of x would be
  // only rounding errors around 0.
  const std::string normalisation = R"(
    layer { name: 'norm' type: 'BatchNorm' bottom: 'x' top: 'h' }
    layer { name: 'scale' type: 'Scale' bottom: 'h' top: 'h' scale_param { bias_term: true filler { type: 'uniform' min: 1 max: 2 } } })";
  const Shape full = {4, 3, 2, 5};
  const std::vector<std::pair<Shape, Shape>> shapes = {
      {full, full}, {full, {3, 1, 1}}, {{4, 3, 1, 1}, full}, {{4, 3, 2, 1}, {5}}, {full, full}};
  for (const std::string& head : {convolution, normalisation}) {
    const std::string text = R"(force_backward: true state { phase: TRAIN }
      layer { type: 'Input' top: ['x', 'other'] input_param { shape { dim: [4, 3, 2, 5] } } })" +
                             head + R"(
      layer { type: 'Eltwise' bottom: ['other', 'h'] top: 'sum' eltwise_param { broadcast: true } }
      layer { type: 'ReLU' bottom: 'sum' top: 'sum' }
      layer { type: 'Reduction' bottom: 'sum' top: 'loss' loss_weight: 1 reduction_param { operation: SUMSQ } })";
    const auto plain = MakeNet(text, false);
    const auto fused = MakeNet(text);
    fused->ShareTrainedLayersWith(plain.get());
    fused->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
    ASSERT_GE(fused->steps().at(1).last, 2);
    Random random(1);
    for (const auto& [x_shape, other_shape] : shapes) {
      SCOPED_TRACE(x_shape.ToString() + " + " + other_shape.ToString());
      const Tensor x = RandomTensor(x_shape, &random);
      const Tensor other = RandomTensor(other_shape, &random);
      for (Net<float>* net : {plain.get(), fused.get()}) {
        net->set_tensor("x", x);
        net->set_tensor("other", other);
        net->ForwardBackward();
      }
      EXPECT_TRUE(Agree(fused->tensor("loss"), plain->tensor("loss")));
      for (const char* input : {"x", "other"}) {
        EXPECT_TRUE(Agree(fused->blob(input).diff_tensor(), plain->blob(input).diff_tensor()));
      }
      EXPECT_TRUE(
          Agree(fused->params().back()->diff_tensor(), plain->params().back()->diff_tensor()));
    }
  }
}

TEST(Broadcasting, AFusedSumRefusesABottomThatLosesAnAxis) {
  const auto net = MakeNet(R"(
    layer { type: 'Input' top: ['x', 'other'] input_param { shape { dim: [3, 3, 1, 1] } } }
    layer { type: 'Convolution' bottom: 'x' top: 'h' convolution_param { num_output: 3 kernel_size: 1 } }
    layer { name: 'join' type: 'Eltwise' bottom: ['h', 'other'] top: 'sum' })");
  net->KeepOnlyOutputs(Net<float>::kForwardOnly);
  ASSERT_EQ(net->steps().at(1).last, 2);
  net->set_tensor("other", Tensor::Full({3, 3}, ElementType::kFloat32, 1));
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("\"join\"", "broadcast: true"));
}

// The top of Expand repeats memory, which no kernel may take for dense.
TEST(Broadcasting, TunedKernelsReadAnExpandedBlob) {
  const std::vector<std::string> readers = {
      "'Convolution' convolution_param { num_output: 16 kernel_size: 3 weight_filler { type: "
      "'xavier' } }",
      "'InnerProduct' inner_product_param { num_output: 5 weight_filler { type: 'xavier' } }",
      "'Pooling' pooling_param { kernel_size: 2 pool: AVE }",
      "'Eltwise' bottom: 'wide'",
      "'Concat' bottom: 'wide'",
      "'BatchNorm'",
      "'LRN'",
      "'PReLU'",
      "'Softmax'",
      "'TanH'"};
  Random random(1);
  for (const std::string& reader : readers) {
    const std::string text = R"(state { phase: TRAIN }
      layer { type: 'Input' top: 'x' input_param { shape { dim: 1 } } }
      layer { type: 'Expand' bottom: 'x' top: 'wide' expand_param { shape { dim: [2, 16, 6, 6] } } }
      layer { name: 'reader' bottom: 'wide' top: 'y' type: )" +
                             reader + "}";
    const auto plain = MakeNet(text, false);
    const auto tuned = MakeNet(text);
    tuned->ShareTrainedLayersWith(plain.get());
    for (const Shape& shape :
         {Shape{2, 16, 1, 1}, Shape{2, 1, 6, 6}, Shape{16, 6, 6}, Shape{6, 1}}) {
      const Tensor x = RandomTensor(shape, &random);
      for (Net<float>* net : {plain.get(), tuned.get()}) {
        net->set_tensor("x", x);
        net->Forward();
      }
      EXPECT_TRUE(Agree(tuned->tensor("y"), plain->tensor("y"))) << reader << " of " << shape;
    }
  }
}

}  // namespace
}  // namespace caffe
