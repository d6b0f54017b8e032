#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "base/tensor.hpp"
#include "kernels/context.hpp"

namespace caffe {

// Throws an Error that says that `what` was compiled without its GPU code.
[[noreturn]] void FailWithoutGpu(const char* what);

// An immutable representation from which a tensor can be made on demand, such as a filler that has
// not run yet, a kernel's packed weights, or integers in a net of floats.
class ValueForm {
 public:
  virtual ~ValueForm() = default;
  virtual Tensor Restore() const = 0;
  // Whether the form is kept beside the tensor after a read, until the next write. Such a form
  // restores a row-major tensor on the host.
  virtual bool kept_after_read() const { return false; }
};

// The same values, in memory that no write through a handed-out pointer can change.
Tensor Settled(Tensor value);

// The data or the diff of a blob. It is in one of five states:
//
// - Zero. The value reads as zeros, and has no memory.
// - Held. The value is a tensor handle, in any layout. Set and Get copy nothing.
// - Deferred. The value is a ValueForm, which the first read turns into a tensor.
// - Handed out. The caller took or gave a pointer (permanently, except with Pin). The value is at
//   that address in row-major order, Set copies into it, and Get shows whatever was written there.
//   If both host and GPU pointers are handed out, Caffe's rule applies: request a pointer again
//   before each use, which copies the value to that side if needed.
// - Released. The value was freed, and reading it is an error.
//
// Several threads may read at once. A write needs exclusive access.
class SyncedMemory {
 public:
  explicit SyncedMemory(size_t size = 0);
  SyncedMemory(const SyncedMemory&) = delete;
  SyncedMemory& operator=(const SyncedMemory&) = delete;

  // In bytes.
  size_t size() const { return size_; }

  // Caffe's pointers. They stay valid and current until set_cpu_data or this object's destruction.
  const void* cpu_data() { return Lend(nullptr, /*for_writing=*/false); }
  void* mutable_cpu_data() { return Lend(nullptr, /*for_writing=*/true); }
  // The caller keeps `data` alive, and frees it.
  void set_cpu_data(void* data) { Adopt(data, nullptr); }
  // Like set_cpu_data, but holds `owner` for as long as anything uses `data`.
  void Adopt(void* data, std::shared_ptr<void> owner);
  // Like mutable_cpu_data, but the memory is handed out only until the last copy of the result is
  // destroyed, which may happen on any thread. The result keeps the memory alive, even after this
  // object is destroyed.
  std::shared_ptr<void> Pin();

  // The same pointers on the GPU that the value is on, or else on the calling thread's GPU. These
  // throw if there is no GPU.
  const void* gpu_data() { return Lend(&Gpu(), /*for_writing=*/false); }
  void* mutable_gpu_data() { return Lend(&Gpu(), /*for_writing=*/true); }
  void set_gpu_data(void* data);

  enum SyncedHead { UNINITIALIZED, HEAD_AT_CPU, HEAD_AT_GPU, SYNCED };
  SyncedHead head() const;

  // A read-only tensor of `shape` over the first elements in row-major order, on whichever device
  // they are.
  Tensor Get(const Shape& shape, ElementType type);
  // Like Get, but later writes to this memory never show in the result.
  Tensor Snapshot(const Shape& shape, ElementType type);
  // Like Get, but row-major and writable. Finish writing before using this object again. The result
  // is on `device`, unless the value is at a handed-out pointer on the host.
  Tensor GetForUpdate(const Shape& shape, ElementType type, Device* device = nullptr);
  // Moves the value to `device`, or to the host if that is null, unless it was handed out. Counts
  // as a read.
  void MoveTo(Device* device);

  // The caller must not write to `value` afterwards.
  void Set(Tensor value);
  // Like Set, but calls `make` only when the value is first read.
  void SetLazily(std::function<Tensor()> make);
  // Adds `term`. If the value is known to be zero, `term` becomes the value, with no arithmetic.
  void Add(const Context& context, Tensor term);
  void Clear();

  // Like Set, but restores `form` only when the value is first read.
  void SetForm(std::shared_ptr<const ValueForm> form);
  // Replaces the value with the equivalent `form`, unless the version has changed. Counts as a
  // read.
  void Exchange(uint64_t version, std::shared_ptr<const ValueForm> form);
  // The value's form, or null. The form may be stale if the memory is handed out.
  std::shared_ptr<const ValueForm> form();
  // The same, but null while the memory is handed out or on a GPU. Drops the tensor that a read has
  // restored.
  std::shared_ptr<const ValueForm> KeepOnlyForm();

  // Caches `copy`, the value in a narrower type, for as long as the value has this version.
  void KeepRounded(uint64_t version, Tensor copy);
  // That copy, or null: after any write, and while the memory is handed out.
  std::shared_ptr<const Tensor> rounded();

  // For a value that will not be read again: frees its memory, unless that was handed out.
  void Discard();
  // Like Discard, but reading is then an error until the next write, and the version stays.
  void Release();

  bool handed_out() const { return handed_out_permanently_ || !pin_.expired(); }
  // Whether the value is in memory that a pointer can write to, or could until the last Pin ended.
  bool written_by_pointer() const { return handed_out_.defined() || taken_back_; }
  bool released() const { return released_; }
  // True only when the value is zeros; it may be false for zeros that were written.
  bool known_zero() const;
  // A number that is unique to the current value. Handed-out memory gives a new one at each call.
  uint64_t version() const;

 private:
  Device& Gpu() const;
  void* Lend(Device* device, bool for_writing);

  // These need the lock.
  void Borrow(void* data, Device* device, std::shared_ptr<void> owner);
  // The handed-out memory on `device`, brought up to date.
  Tensor Side(Device* device, bool for_writing);
  Tensor View(const Shape& shape, ElementType type);
  void HandOut(Device* device);
  void TakeBackIfUnpinned();
  void Materialize();
  void Replace(Tensor value, std::shared_ptr<const ValueForm> form = nullptr);

  mutable std::mutex mutex_;
  size_t size_;
  Tensor value_;       // Defined in the Held state.
  Tensor handed_out_;  // size_ bytes.
  Tensor mirror_;      // The copy on the host or the GPU, if pointers to both were handed out.
  bool mirror_current_ = false;
  std::shared_ptr<const ValueForm> form_;
  bool handed_out_permanently_ = false;
  std::weak_ptr<Tensor> pin_;
  bool taken_back_ = false;  // value_ has size_ bytes of the heap, as the last pin left them.
  bool released_ = false;
  uint64_t version_;
  std::shared_ptr<const Tensor> rounded_;
  uint64_t rounded_version_ = 0;
};

}  // namespace caffe
