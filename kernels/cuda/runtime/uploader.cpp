#include "kernels/cuda/runtime/uploader.hpp"

#include <algorithm>
#include <utility>

namespace caffe::kernels::cuda {
namespace {

constexpr int64_t kSlotBytes = int64_t{4} << 20;
// Enough for a batch of 256 images of 224 x 224 to be on its way.
constexpr size_t kMostSlots = 48;

}  // namespace

Uploader::Uploader(std::shared_ptr<Allocator> unused_gpu_memory,
                   std::shared_ptr<Allocator> pinned_memory)
    : gpu_memory_(std::move(unused_gpu_memory)), pinned_memory_(std::move(pinned_memory)) {
  DOPPIO_CUDA(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
}

void Uploader::Upload(const void* from, size_t bytes, void* to, cudaStream_t queue) {
  const Tensor source =
      Tensor::Borrow(const_cast<void*>(from), {static_cast<int64_t>(bytes)}, ElementType::kUint8);
  for (int64_t done = 0; done < source.count(); done += kSlotBytes) {
    const int64_t piece = std::min(kSlotBytes, source.count() - done);
    const Slot& slot = FreeSlot();
    slot.pinned.Slice(0, 0, piece).CopyFrom(source.Slice(0, done, piece));
    DOPPIO_CUDA(cudaMemcpyAsync, slot.landing.raw_data(), slot.pinned.raw_data(), piece,
                cudaMemcpyHostToDevice, stream_);
    slot.landed.Mark(stream_);
    slot.landed.Precede(queue);
    DOPPIO_CUDA(cudaMemcpyAsync, static_cast<char*>(to) + done, slot.landing.raw_data(), piece,
                cudaMemcpyDeviceToDevice, queue);
    slot.emptied.Mark(queue);
  }
}

const Uploader::Slot& Uploader::FreeSlot() {
  if (slots_.empty() || (slots_.size() < kMostSlots && !slots_.front().emptied.Reached())) {
    const auto slot_of = [](const std::shared_ptr<Allocator>& memory) {
      return Tensor::Empty({kSlotBytes}, ElementType::kUint8, Layout::kPlain, memory);
    };
    return slots_.emplace_back(Slot{slot_of(pinned_memory_), slot_of(gpu_memory_), {}, {}});
  }
  slots_.front().emptied.Wait();
  slots_.push_back(slots_.front());
  slots_.pop_front();
  return slots_.back();
}

}  // namespace caffe::kernels::cuda
