// Updating each weight during the backward pass.
#include "base/arena.hpp"
#include "framework/registry.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

// Fused steps, a cached affine, a residual sum, and a weight that two layers share.
const std::string kTangledNet = R"(net_param {
  layer { name: "data" type: "DummyData" top: "data" top: "label"
          dummy_data_param { shape { dim: 4 dim: 3 dim: 5 dim: 5 } shape { dim: 4 }
                             data_filler { type: "gaussian" } data_filler { value: 1 } } }
  layer { name: "a" type: "Convolution" bottom: "data" top: "a" param { name: "tied" }
          convolution_param { num_output: 3 kernel_size: 3 pad: 1
                              weight_filler { type: "xavier" } } }
  layer { name: "norm" type: "BatchNorm" bottom: "a" top: "a" }
  layer { name: "scale" type: "Scale" bottom: "a" top: "a" scale_param { bias_term: true } }
  layer { name: "relu" type: "ReLU" bottom: "a" top: "a" }
  layer { name: "b" type: "Convolution" bottom: "a" top: "b" param { name: "tied" }
          convolution_param { num_output: 3 kernel_size: 3 pad: 1 } }
  layer { name: "sum" type: "Eltwise" bottom: "b" bottom: "a" top: "sum" }
  layer { name: "scores" type: "InnerProduct" bottom: "sum" top: "scores"
          inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
  layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" } }
  base_lr: 0.01 weight_decay: 0.1 random_seed: 5
)";

TEST(EarlyUpdate, GivesTheBitsOfAnUpdateAfterBackward) {
  for (const std::string options : {
           "lr_policy: 'multistep' gamma: 0.5 stepvalue: 2 momentum: 0.9",
           "lr_policy: 'fixed' type: 'Adam' momentum: 0.9",
           "lr_policy: 'fixed' type: 'Nesterov' momentum: 0.9 iter_size: 3",
           "lr_policy: 'fixed' clip_gradients: 0.01",
           "lr_policy: 'plateau' gamma: 0.5 plateau_winsize: 1",
       }) {
    const auto trained = [&](const std::string& more) {
      const auto solver = MakeSolver(kTangledNet + options + more);
      solver->KeepOnlyOutputs();
      solver->Step(5);
      return WeightValues(solver.get());
    };
    EXPECT_EQ(trained(""), trained(" snapshot_diff: true")) << options;
  }
}

// A chain of square matrices, "ip0" to "ip5", with `middle` after "ip1".
std::string ChainOfMatrices(const std::string& middle = "") {
  std::string net = R"(net_param { layer { name: "x" type: "DummyData" top: "x0"
      dummy_data_param { shape { dim: 1 dim: 256 } data_filler { value: 1 } } } )";
  for (int i = 0; i < 6; ++i) {
    net += fmt::format(R"(layer {{ name: "ip{0}" type: "InnerProduct" bottom: "x{0}" top: "x{1}"
        loss_weight: {2} inner_product_param {{ num_output: 256 bias_term: false }} }} {3})",
                       i, i + 1, i == 5 ? 1 : 0, i == 1 ? middle : "");
  }
  return net + "} " + kFixedRate;
}

TEST(EarlyUpdate, HoldsOneGradientAtATime) {
  const auto peak_of_a_step = [](const std::string& options) {
    const auto solver = MakeSolver(ChainOfMatrices() + options);
    const auto arena = std::make_shared<Arena>();
    solver->net()->set_allocator(arena);
    solver->KeepOnlyOutputs();
    solver->Step(2);
    return arena->peak_bytes();
  };
  constexpr size_t kMatrixBytes = sizeof(float) * 256 * 256;
  EXPECT_LT(peak_of_a_step("") + 4 * kMatrixBytes, peak_of_a_step("clip_gradients: 1"));
}

TEST(EarlyUpdate, NeverHoldsTheWholeGradientOfALargeMatrix) {
  for (const char* transpose : {"false", "true"}) {
    const auto trained = [&](const std::string& more) {
      const auto solver = MakeSolver(kFixedRate + more +
                                     fmt::format(R"(
        type: "Adam" momentum: 0.9 random_seed: 1 net_param {{
          layer {{ type: "DummyData" top: "x"
                   dummy_data_param {{ shape {{ dim: [3, 1801] }} data_filler {{ type: "gaussian" }} }} }}
          layer {{ name: "ip" type: "InnerProduct" bottom: "x" top: "y" inner_product_param {{
                   num_output: 1799 transpose: {} weight_filler {{ type: "xavier" }} }} }}
          layer {{ type: "TanH" bottom: "y" top: "z" loss_weight: 1 }} }})",
                                                 transpose));
      const auto arena = std::make_shared<Arena>();
      solver->net()->set_allocator(arena);
      solver->KeepOnlyOutputs();
      solver->Step(2);
      return std::pair(WeightValues(solver.get()), arena->peak_bytes());
    };
    const auto [weights, peak] = trained("");
    const auto [wanted, peak_with_gradient] = trained("snapshot_diff: true");
    EXPECT_TRUE(weights == wanted);
    EXPECT_LT(2 * peak, peak_with_gradient);
  }
}

// A user's layer, which runs in place and changes nothing.
template <typename Dtype>
class BystanderLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {}

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {}
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {}
};

std::vector<int> FinishingOrder(Net<float>* net) {
  std::vector<int> order;
  net->Forward();
  net->BackwardReporting([&](int weight) { order.push_back(weight); });
  return order;
}

TEST(EarlyUpdate, AWeightIsFinishedAfterAllThatMayReadIt) {
  const auto plain = MakeSolver(ChainOfMatrices())->net();
  EXPECT_THAT(FinishingOrder(plain.get()), testing::ElementsAre(5, 4, 3, 2, 1, 0));
  plain->learnable_params()[4]->ShareData(*plain->learnable_params()[1]);
  EXPECT_THAT(FinishingOrder(plain.get()), testing::ElementsAre(5, 3, 2, 1, 4, 0));

  LayerRegistry<float>::AddCreator("Bystander", [](const LayerParameter& param) {
    return shared_ptr<Layer<float>>(new BystanderLayer<float>(param));
  });
  const auto mixed =
      MakeSolver(ChainOfMatrices("layer { type: 'Bystander' bottom: 'x2' top: 'x2' }"))->net();
  EXPECT_THAT(FinishingOrder(mixed.get()), testing::ElementsAre(2, 3, 4, 5, 1, 0));
}

}  // namespace
}  // namespace caffe
