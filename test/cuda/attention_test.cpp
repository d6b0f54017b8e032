// Tiled attention at sizes on both sides of its tiles' edges, in float and on tensor cores.
#include <cfloat>
#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/attention/attend.hpp"
#include "test/cuda/both_orders.hpp"

namespace caffe {
namespace {

using kernels::AttentionInputs;

struct AttentionCase {
  const char* name;
  Shape queries;  // (N, H, L, E).
  Shape values;   // (N, G, S, V).
  bool causal;
  double dropout_ratio;
  Shape mask;  // None if it has no axes. A third of it is minus infinity.
};

void PrintTo(const AttentionCase& sizes, std::ostream* out) { *out << sizes.queries; }

const vector<AttentionCase> kAttentionCases = {
    {"OneQuery", {2, 1, 1, 3}, {2, 1, 35, 1}, false, 0, {}},
    {"WholeTiles", {1, 2, 128, 64}, {1, 2, 128, 64}, true, 0, {}},
    {"CausalWithMoreKeys", {1, 1, 65, 7}, {1, 1, 150, 19}, true, 0, {}},
    {"CausalWithMoreQueries", {1, 1, 131, 20}, {1, 1, 33, 8}, true, 0.3, {1, 1, 131, 33}},
    {"SharedKeys", {2, 4, 17, 12}, {2, 2, 67, 12}, false, 0.3, {2, 1, 1, 67}},
    {"WideKeys", {1, 2, 66, 133}, {1, 1, 37, 40}, false, 0, {1, 2, 66, 37}},
    {"WideValues", {1, 1, 35, 16}, {1, 1, 70, 132}, true, 0, {}},
    {"PartTiles", {2, 2, 131, 24}, {2, 1, 197, 40}, false, 0, {}},
    {"CausalPartTiles", {1, 3, 200, 32}, {1, 1, 137, 64}, true, 0, {}},
    {"CausalPartTilesWithMoreKeys", {1, 1, 70, 8}, {1, 1, 200, 16}, true, 0, {}},
    {"WideHeads", {1, 2, 130, 128}, {1, 2, 130, 96}, true, 0, {}},
    {"DroppedAndMasked", {2, 2, 70, 32}, {2, 1, 135, 32}, false, 0.3, {2, 1, 1, 135}},
    {"WideAndMasked", {1, 2, 66, 72}, {1, 1, 81, 128}, true, 0, {1, 2, 66, 81}},
    {"MaskedQueries", {1, 2, 20, 68}, {1, 2, 20, 68}, false, 0, {1, 1, 20, 1}},
};

vector<Tensor> AttentionAndGradients(const Context& context, const AttentionInputs& x,
                                     const Tensor& dy) {
  const auto gradients = kernels::AttendGradient(context, x, dy, /*of_scores=*/true);
  return {kernels::Attend(context, x), gradients.queries, gradients.keys, gradients.values,
          gradients.scores};
}

// The inputs are exact in bfloat16, which leaves the rounding of the weights: 8 bits.
void ExpectAttentionAsByReference(const AttentionCase& sizes, bool bfloat16) {
  Random random(1);
  const auto uniform = [&](const Shape& shape, int innermost) {
    const Tensor x = RandomTensor(shape, &random).To(ElementType::kBFloat16);
    return x.SwapAxes(3, innermost).To(ElementType::kFloat32).SwapAxes(3, innermost);
  };
  const Tensor queries = uniform(sizes.queries, 3);
  const Tensor keys = uniform(sizes.values.With(3, sizes.queries[3]), sizes.causal ? 3 : 2);
  const Tensor values = uniform(sizes.values, 3);
  const Tensor dy = uniform(sizes.queries.With(3, sizes.values[3]), sizes.causal ? 3 : 1);
  const Tensor mask = sizes.mask.rank() > 0 ? uniform(sizes.mask, 3) : Tensor();
  for (int64_t i = 0; mask.defined() && i < mask.count(); ++i) {
    mask.data<float>()[i] = random.Below(3) == 0 ? -INFINITY : mask.data<float>()[i];
  }
  const kernels::AttentionSettings settings = {5 / std::sqrt(sizes.queries[3]), sizes.causal,
                                               sizes.dropout_ratio};
  ExpectReferenceInBothOrders(
      [&](const Context& context, const Typed& typed) {
        return AttentionAndGradients(
            context, {typed(queries), typed(keys), typed(values), typed(mask), settings, Random(5)},
            typed(dy));
      },
      bfloat16 ? 5e-3 : 1e-5, bfloat16);
}

class GpuAttention : public testing::TestWithParam<AttentionCase> {};

TEST_P(GpuAttention, AgreesWithTheReference) { ExpectAttentionAsByReference(GetParam(), false); }

TEST_P(GpuAttention, AgreesInBfloat16) { ExpectAttentionAsByReference(GetParam(), true); }

INSTANTIATE_TEST_SUITE_P(Gpu, GpuAttention, testing::ValuesIn(kAttentionCases),
                         [](const auto& test) { return test.param.name; });

TEST(GpuAttentionRules, JoinTheGradientsOfOneProjection) {
  const Context& gpu = Caffe::context(ElementType::kFloat32, Caffe::device());
  Random random(1);
  const Tensor all = gpu.Here(RandomFloats({2, 50, 9, 8}, &random)).SwapAxes(1, 2);
  const AttentionInputs x = {all.Slice(1, 0, 3), all.Slice(1, 3, 3), all.Slice(1, 6, 3), {}, {}};
  const vector<Tensor> got = AttentionAndGradients(gpu, x, x.queries);
  const vector<Tensor> want = AttentionAndGradients(ReferenceContext(), x, x.queries);
  const Tensor joined = kernels::Concatenate(gpu, {got[1], got[2], got[3]}, 1);
  EXPECT_EQ(joined.raw_data(), got[1].raw_data());
  EXPECT_TRUE(Agree(
      joined, kernels::Concatenate(ReferenceContext(), {want[1], want[2], want[3]}, 1), 1e-5));
}

TEST(GpuAttentionRules, GiveZerosForMinusInfinityAndShowNan) {
  constexpr float kNever = -INFINITY;
  Random random(1);
  AttentionInputs x;
  x.queries = RandomFloats({1, 1, 5, 2}, &random);
  x.keys = RandomFloats({1, 1, 3, 2}, &random);
  x.values = Tensor::FromVector<float>({1, 1, 3, 1}, {1, 2, 6});
  x.mask = Tensor::FromVector<float>({1, 1, 5, 3}, {kNever, kNever, kNever,      //
                                                    -FLT_MAX, kNever, -FLT_MAX,  //
                                                    -FLT_MAX, 0, kNever,         //
                                                    0, NAN, 0,                   //
                                                    0, INFINITY, 0});
  const Tensor y = kernels::Attend(Caffe::context(ElementType::kFloat32, Caffe::device()), x);
  EXPECT_THAT(y.ToVector<float>(),
              testing::ElementsAre(0, 3.5, 2, testing::IsNan(), testing::IsNan()));
}

}  // namespace
}  // namespace caffe
