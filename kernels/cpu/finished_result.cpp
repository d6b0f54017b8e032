#include "kernels/cpu/finished_result.hpp"

#include "kernels/cpu/storage.hpp"

namespace caffe::kernels::cpu {

FinishedResult::FinishedResult(const Context& context, const Shape& shape, const Filters& filters,
                               const Epilogue& epilogue)
    : affine_(context, shape[1], filters, epilogue.affine) {
  if (epilogue.addend.defined()) {
    addend_ = context.ChannelsLast(epilogue.addend);
  }
  const bool copies = epilogue.rounded_copy.defined();
  const ElementType type = copies ? ElementType::kFloat32 : epilogue.rounding.type;
  const Tensor& destination = epilogue.destination;
  result_ = destination.defined() && destination.type() == type && !addend_.defined() && !copies
                ? destination
                : context.Empty(shape, type, Layout::kChannelsLast);
  const bool rounds = type != ElementType::kFloat32;
  finish_.floats = rounds ? nullptr : result_.data<float>();
  finish_.narrow = rounds ? result_.raw_data() : epilogue.rounded_copy.raw_data();
  finish_.rounding = epilogue.rounding;
  if (IsNarrow(addend_)) {
    finish_.narrow_addend = addend_.data<BFloat16>();
  } else {
    finish_.addend = addend_.data_or_null<float>();
  }
  finish_.activation = epilogue.activation;
  finish_.scale = affine_.scale();
  finish_.shift = affine_.shift();
}

Finish FinishedResult::FinishOf(const Tensor& part) const {
  const int64_t bytes =
      static_cast<const char*>(part.raw_data()) - static_cast<const char*>(result_.raw_data());
  return finish_.At(0, bytes / static_cast<int64_t>(SizeOf(part.type())));
}

}  // namespace caffe::kernels::cpu
