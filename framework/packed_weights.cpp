#include "framework/packed_weights.hpp"

#include <utility>

namespace caffe {
namespace {

struct PackedForm : ValueForm {
  explicit PackedForm(std::shared_ptr<const kernels::PreparedWeights> weights)
      : weights(std::move(weights)) {}

  Tensor Restore() const override { return weights->Restore(); }
  bool kept_after_read() const override { return true; }

  std::shared_ptr<const kernels::PreparedWeights> weights;
};

}  // namespace

void SetPacked(std::shared_ptr<const kernels::PreparedWeights> weights, SyncedMemory* memory) {
  memory->SetForm(std::make_shared<PackedForm>(std::move(weights)));
}

void PackIfUnchanged(std::shared_ptr<const kernels::PreparedWeights> weights, uint64_t version,
                     SyncedMemory* memory) {
  memory->Exchange(version, std::make_shared<PackedForm>(std::move(weights)));
}

std::shared_ptr<const kernels::PreparedWeights> PackedWeightsOf(SyncedMemory* memory) {
  const auto packed = std::dynamic_pointer_cast<const PackedForm>(memory->KeepOnlyForm());
  return packed != nullptr ? packed->weights : nullptr;
}

kernels::Rounding PackedInputRounding(SyncedMemory* memory, const Shape& shape) {
  const auto packed = shape.rank() >= 2 ? PackedWeightsOf(memory) : nullptr;
  return packed != nullptr && packed->shape() == shape ? packed->input() : kernels::Rounding();
}

std::shared_ptr<const Tensor> KeptFilters(const Context& context, const Shape& shape,
                                          SyncedMemory* memory) {
  const std::shared_ptr<const Tensor> kept = memory->rounded();
  const bool fits = kept != nullptr && kept->shape() == shape && kept->device() == context.device();
  return fits ? kept : nullptr;
}

std::shared_ptr<const Tensor> RoundedFilters(const Context& context, const Tensor& filters,
                                             uint64_t version, SyncedMemory* memory) {
  if (std::shared_ptr<const Tensor> kept = KeptFilters(context, filters.shape(), memory)) {
    return kept;
  }
  const Tensor copy = context.Empty(filters.shape(), ElementType::kBFloat16, Layout::kChannelsLast);
  copy.CopyFrom(filters);
  memory->KeepRounded(version, copy);
  return std::make_shared<const Tensor>(copy);
}

}  // namespace caffe
