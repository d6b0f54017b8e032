// The state of recurrent layers, from one forward pass to the next.
#include <string>
#include <vector>

#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

class RecurrentState : public testing::TestWithParam<std::string> {
 protected:
  std::string Definition(const std::string& options = "") const {
    return "type: '" + GetParam() +
           "' recurrent_param { num_output: 4 weight_filler { type: 'gaussian' std: 0.5 } " +
           options + " }";
  }
  // The bottoms for some steps of the first streams.
  std::vector<Tensor> Steps(int first, int count, int streams = 3) const {
    return {x_.Slice(0, first, count).Slice(1, 0, streams),
            cont_.Slice(0, first, count).Slice(1, 0, streams)};
  }
  // The output of one pass over the whole sequence.
  Tensor Whole() const { return LoneLayer(Definition(), Steps(0, 5)).Forward(); }

  Random random_{7};
  Tensor x_ = RandomTensor({5, 3, 2}, &random_);
  Tensor cont_ = Floats({5, 3}, {1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1});
};

TEST_P(RecurrentState, PassesOfAnyLengthEqualOneLongSequence) {
  LoneLayer lone(Definition(), Steps(0, 2));
  EXPECT_TRUE(Agree(lone.Forward(), Whole().Slice(0, 0, 2), 1e-5));
  EXPECT_TRUE(Agree(lone.Forward(Steps(2, 3)), Whole().Slice(0, 2, 3), 1e-5));
}

TEST_P(RecurrentState, ClearingStartsAnew) {
  LoneLayer lone(Definition(), Steps(0, 5));
  lone.Forward();
  EXPECT_FALSE(Agree(lone.Forward(), Whole()));
  lone.layer->ClearState();
  EXPECT_TRUE(Agree(lone.Forward(), Whole(), 0));
}

TEST_P(RecurrentState, ASmallerBatchGoesOnAndALargerOneStartsAnew) {
  LoneLayer lone(Definition(), Steps(0, 2));
  lone.Forward();
  EXPECT_TRUE(Agree(lone.Forward(Steps(2, 3, 2)), Whole().Slice(0, 2, 3).Slice(1, 0, 2), 1e-5));
  EXPECT_TRUE(Agree(lone.Forward(Steps(0, 5)), Whole(), 0));
}

TEST_P(RecurrentState, ExposedItGivesTheSameOutputsAndGradients) {
  const int parts = GetParam() == "LSTM" ? 2 : 1;
  std::vector<Tensor> inputs = Steps(0, 2);
  inputs.resize(2 + parts, Tensor::Full({1, 3, 4}, ElementType::kFloat32, 0));
  LoneLayer exposed(Definition("expose_hidden: true"), inputs, 1 + parts);
  LoneLayer carried(Definition(), Steps(0, 2));
  EXPECT_TRUE(Agree(exposed.Forward(), carried.Forward(), 0));
  EXPECT_TRUE(Agree(exposed.Forward(), Whole().Slice(0, 0, 2), 1e-5)) << "It kept a state.";

  inputs = Steps(2, 3);
  for (int i = 1; i <= parts; ++i) {
    inputs.push_back(exposed.top[i]->data_tensor());
    exposed.top[i]->set_diff(RandomTensor({1, 3, 4}, &random_));
  }
  EXPECT_TRUE(Agree(exposed.Forward(inputs), carried.Forward(Steps(2, 3)), 0));
  exposed.top[0]->set_diff(RandomTensor({3, 3, 4}, &random_));
  carried.top[0]->set_diff(exposed.top[0]->diff_tensor());
  EXPECT_TRUE(Agree(exposed.Backward(), carried.Backward(), 0));
  EXPECT_EQ(exposed.bottom[2]->asum_diff(), 0);
}

TEST_P(RecurrentState, DebugInfoChangesNoResult) {
  LoneLayer logged(Definition("debug_info: true"), Steps(0, 5));
  LoneLayer quiet(Definition(), Steps(0, 5));
  EXPECT_TRUE(Agree(logged.Forward(), quiet.Forward(), 0));
  logged.top[0]->set_diff(RandomTensor({5, 3, 4}, &random_));
  quiet.top[0]->set_diff(logged.top[0]->diff_tensor());
  EXPECT_TRUE(Agree(logged.Backward(), quiet.Backward(), 0));
}

TEST(LstmUnit, ATopWithNoGradientCountsAsZeros) {
  Random random(7);
  const std::vector<Tensor> inputs = {RandomTensor({1, 2, 3}, &random),
                                      RandomTensor({1, 2, 12}, &random), Floats({1, 2}, {1, 1})};
  for (const int top : {0, 1}) {
    LoneLayer untouched("type: 'LSTMUnit'", inputs, 2);
    LoneLayer zeros("type: 'LSTMUnit'", inputs, 2);
    untouched.Forward();
    zeros.Forward();
    untouched.top[top]->set_diff(inputs[0]);
    zeros.top[top]->set_diff(inputs[0]);
    zeros.top[1 - top]->set_diff(Tensor::Full({1, 2, 3}, ElementType::kFloat32, 0));
    EXPECT_TRUE(Agree(untouched.Backward(), zeros.Backward(), 0));
  }
}

INSTANTIATE_TEST_SUITE_P(Layers, RecurrentState, testing::Values("LSTM", "RNN"));

}  // namespace
}  // namespace caffe
