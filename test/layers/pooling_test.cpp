#include "test/layers/lone_layer.hpp"

namespace caffe {
namespace {

TEST(Pooling, StochasticHasNoGradientInTesting) {
  LoneLayer layer("type: 'Pooling' phase: TEST pooling_param { pool: STOCHASTIC kernel_size: 2 }",
                  {Floats({1, 1, 2, 2}, {1, 1, 2, 4})});
  EXPECT_TRUE(Agree(layer.Forward(), Floats({1, 1, 1, 1}, {2.75})));
  EXPECT_THAT([&] { layer.Backward(); }, FailsWith("a gradient only in the TRAIN phase"));
}

TEST(Pooling, PassesNoGradientThroughItsMask) {
  LoneLayer layer("type: 'Pooling' pooling_param { kernel_size: 2 }",
                  {Floats({1, 1, 2, 2}, {1, 2, 4, 3})}, 2);
  layer.Forward();
  EXPECT_EQ(layer.top[1]->type(), ElementType::kFloat32);
  EXPECT_EQ(layer.top[1]->data_tensor().Item(), 2);
  layer.top[1]->set_diff(Floats({1, 1, 1, 1}, {5}));
  EXPECT_TRUE(Agree(layer.Backward(), Floats({1, 1, 2, 2}, {0, 0, 0, 0})));
}

}  // namespace
}  // namespace caffe
