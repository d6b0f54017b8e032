#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

TEST(Mvn, GivesFourAxesUnlessInPlace) {
  for (const auto& [top, shape] : {std::pair("y", Shape{2, 2, 1, 1}), {"x", Shape{2, 2}}}) {
    const auto net = MakeNet(std::string(R"(force_backward: true
      layer { type: 'Input' top: 'x' input_param { shape { dim: [2, 2] } } }
      layer { type: 'MVN' mvn_param { across_channels: true normalize_variance: false }
              bottom: 'x' top: ')") +
                             top + "' }");
    net->blob("x").set_data(Floats({2, 2}, {1, 3, 8, 4}));
    net->Forward();
    EXPECT_TRUE(Agree(net->blob(top).data_tensor(), Floats(shape, {-1, 1, 2, -2})));
    net->blob(top).set_diff(Floats(shape, {2, 0, 0, 6}));
    net->Backward();
    EXPECT_TRUE(Agree(net->blob("x").diff_tensor(), Floats({2, 2}, {1, -1, -3, 3})));
  }
}

}  // namespace
}  // namespace caffe
