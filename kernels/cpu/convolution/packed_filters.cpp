#include "kernels/cpu/convolution/packed_filters.hpp"

#include "kernels/cpu/convolution/merged_groups.hpp"
#include "kernels/cpu/product/narrow_words.hpp"

namespace caffe::kernels::cpu {
namespace {

// Channels-last, with zeros to fill the last word. Large weights are seldom copied for that.
Tensor InWholeWords(const Tensor& integers) {
  const int64_t channels = integers.size(1);
  if (channels % QuantizedWeights::kBytesPerWord == 0) {
    return ReferenceContext().ChannelsLast(integers);
  }
  Tensor padded = ReferenceContext().Zeros(
      integers.shape().With(1, RoundUp(channels, QuantizedWeights::kBytesPerWord)), integers.type(),
      Layout::kChannelsLast);
  padded.Slice(1, 0, channels).CopyFrom(integers);
  return padded;
}

GroupedFilters PackedQuads(const Tensor& integers, int64_t groups) {
  const int64_t merged = GroupsAfterMerging(groups, integers.size(0));
  const Tensor wide = MergeGroups(ReferenceContext(), integers, groups, merged);
  return GroupedFilters(AsWords(InWholeWords(wide), 1), merged).Packed();
}

}  // namespace

PackedFilters::PackedFilters(const Tensor& weights, int64_t groups, bool packs_floats,
                             bool packs_pairs)
    : PreparedWeights(weights.shape()), groups_(groups), floats_(weights, groups) {
  const int64_t merged = GroupsAfterMerging(groups, weights.size(0));
  const Tensor wide = MergeGroups(ReferenceContext(), weights, groups, merged);
  floats_ = packs_floats ? GroupedFilters(wide, merged).Packed() : GroupedFilters(wide, merged);
  if (packs_pairs) {
    pairs_ = GroupedFilters(PackWords(ReferenceContext(), wide, 1, kToBfloat16), merged).Packed();
  }
}

Tensor PackedFilters::Restore() const {
  return SeparateGroups(ReferenceContext(), floats_.Unpacked(Layout::kPlain), groups_,
                        floats_.groups());
}

PackedIntegers::PackedIntegers(const QuantizedWeights& weights, int64_t groups)
    : QuantizedWeights(weights), groups_(groups), quads_(PackedQuads(weights.Integers(), groups)) {
  DropIntegers();
}

Tensor PackedIntegers::Integers() const {
  const Tensor words = quads_.Unpacked(Layout::kChannelsLast);
  const Tensor bytes =
      Tensor::Borrow(words.raw_data(), words.shape().With(1, words.size(1) * kBytesPerWord),
                     ElementType::kInt8, Layout::kChannelsLast, words.owner());
  return SeparateGroups(ReferenceContext(),
                        bytes.Slice(1, 0, shape()[1] * groups_ / quads_.groups()), groups_,
                        quads_.groups());
}

}  // namespace caffe::kernels::cpu
