// A transformer whose caller reads only its loss. In BF16 its activations are then held in
// bfloat16.
#include <cmath>

#include <fmt/format.h>

#include "kernels/arithmetic.hpp"
#include "kernels/kernel_log.hpp"
#include "test/cuda/simulated_gpu.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Its vocabulary fills no whole packs. A real GPU gets the sizes of GPT-2 small.
std::string LanguageModel(int length, int features, int heads, int words) {
  return fmt::format(R"(
      layer {{ type: 'Input' top: 'words' top: 'next'
               input_param {{ shape {{ dim: [2, {0}] }} shape {{ dim: [2, {0}] }} }} }}
      layer {{ type: 'Embed' bottom: 'words' top: 'a' embed_param {{ input_dim: {3} num_output: {1}
               weight_filler {{ type: 'gaussian' }} }} }}
      layer {{ type: 'LayerNorm' bottom: 'a' top: 'b' }}
      layer {{ type: 'Attention' bottom: 'b' top: 'c' attention_param {{ num_heads: {2} causal: true }} }}
      layer {{ type: 'Eltwise' bottom: 'a' bottom: 'c' top: 'd' }}
      layer {{ type: 'LayerNorm' bottom: 'd' top: 'e' }}
      layer {{ type: 'InnerProduct' bottom: 'e' top: 'f' inner_product_param {{ num_output: {4} axis: 2
               weight_filler {{ type: 'xavier' }} bias_filler {{ type: 'gaussian' }} }} }}
      layer {{ type: 'GELU' bottom: 'f' top: 'g' }}
      layer {{ type: 'InnerProduct' bottom: 'g' top: 'h' inner_product_param {{ num_output: {1} axis: 2
               weight_filler {{ type: 'xavier' }} }} }}
      layer {{ type: 'Eltwise' bottom: 'd' bottom: 'h' top: 'i' }}
      layer {{ type: 'LayerNorm' bottom: 'i' top: 'j' }}
      layer {{ type: 'InnerProduct' bottom: 'j' top: 'k' inner_product_param {{ num_output: {3} axis: 2
               weight_filler {{ type: 'xavier' }} bias_filler {{ type: 'gaussian' }} }} }}
      layer {{ type: 'SoftmaxWithLoss' bottom: 'k' bottom: 'next' top: 'loss'
               softmax_param {{ axis: 2 }} loss_param {{ ignore_label: 3 }} }})",
                     length, features, heads, words, 4 * features);
}

// The loss, and then the gradient of each weight.
vector<Tensor> LossAndGradients(const char* precision, bool recompute, vector<std::string>* calls) {
  const bool small = SimulatedGpus::installed;
  const int length = small ? 70 : 520;
  const int words = small ? 1029 : 50257;
  Caffe::set_random_seed(1);
  const auto net = MakeNet(fmt::format("precision: {} state {{ phase: TRAIN }}", precision) +
                           LanguageModel(length, small ? 32 : 768, small ? 2 : 12, words));
  net->KeepOnly({"loss"}, Net<float>::kForwardAndBackward);
  net->set_recompute(recompute);
  Random random(2);
  for (const char* const input : {"words", "next"}) {
    const Tensor numbers = RandomTensor({2, length}, &random, 0, words).To(ElementType::kInt32);
    numbers.Slice(1, 5, 2).Fill(3);
    net->set_tensor(input, numbers.To(ElementType::kFloat32));
  }
  kernels::KernelLog log;
  net->Forward();
  vector<Tensor> results = {net->tensor("loss").Clone()};
  net->Backward();
  *calls = log.Take();
  for (const Blob<float>* weights : net->learnable_params()) {
    results.push_back(weights->diff_tensor().Clone());
  }
  return results;
}

TEST(GpuLanguageModel, HasTheCpusGradientsAndStoresNoProbabilities) {
  vector<std::string> calls;
  Caffe::set_mode(Caffe::CPU);
  const vector<Tensor> want = LossAndGradients("FLOAT32", false, &calls);
  Caffe::set_mode(Caffe::GPU);
  const bool has_bfloat16 =
      kernels::MultipliesBfloat16(Caffe::context(ElementType::kFloat32, Caffe::device()));
  for (const auto& [precision, recompute, tolerance] : {std::tuple("FLOAT32", false, 1e-4),
                                                        {"TF32", false, 5e-3},
                                                        {"BF16", false, 2e-2},
                                                        {"BF16", true, 2e-2}}) {
    SCOPED_TRACE(precision);
    const vector<Tensor> got = LossAndGradients(precision, recompute, &calls);
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(Agree(got[i], want[i], tolerance)) << "result " << i;
    }
    EXPECT_THAT(calls, testing::IsSupersetOf({"LossOfScoresGradient", "AddNormalizeRowsGradient"}));
    EXPECT_THAT(calls, testing::Not(testing::Contains("Softmax")));
    EXPECT_THAT(calls, testing::Not(testing::Contains(testing::HasSubstr("on the CPU"))));
    EXPECT_EQ(std::count(calls.begin(), calls.end(), "NormalizeAndNarrowRows") > 0,
              has_bfloat16 && tolerance > 1e-2);
  }
}

}  // namespace
}  // namespace caffe
