#include "exchange/attention_terms.hpp"

#include <climits>

#include "base/check.hpp"

namespace caffe {

std::array<std::vector<Tensor>, 4> AttentionProjections(Layer<float>& layer) {
  std::array<std::vector<Tensor>, 4> projections;
  const size_t each = layer.blobs().size() / 2;
  for (size_t i = 0; i < each; ++i) {
    const Tensor inputs = layer.blobs()[i]->data_tensor().To(ElementType::kFloat32);
    const int64_t features = inputs.size(0) / 3;
    for (int part = 0; part < 3; ++part) {
      projections[part].push_back(inputs.Slice(0, part * features, features));
    }
    projections[3].push_back(layer.blobs()[each + i]->data_tensor().To(ElementType::kFloat32));
  }
  return projections;
}

Tensor CausalMask(int64_t queries, int64_t keys) {
  // Finite, as some toolchains refuse a weight that is not.
  constexpr double kHidden = -1e30;
  const Shape shape = {queries, keys};
  DOPPIO_REQUIRE(shape.count() <= INT_MAX / 4, "its causal mask of {} is too large to store.",
                 shape);
  Tensor mask = Tensor::Full(shape, ElementType::kFloat32, 0);
  for (int64_t query = 0; query < queries && query + 1 < keys; ++query) {
    mask.Slice(0, query, 1).Slice(1, query + 1, keys - query - 1).Fill(kHidden);
  }
  return mask;
}

}  // namespace caffe
