#include "framework/synced_memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "base/check.hpp"
#include "base/device.hpp"
#include "framework/caffe.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

uint64_t NewVersion() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

// The first bytes of a plain tensor, under another shape and type.
Tensor Reinterpreted(const Tensor& plain, const Shape& shape, ElementType type) {
  return Tensor::Borrow(plain.raw_data(), shape, type, plain.owner()).BorrowedFrom(plain.device());
}

// The deleter that marks memory as handed out, in every view of it.
struct HandedOut {
  Tensor unmarked;
  void operator()(void* /*memory*/) const {}
};

Tensor MarkedHandedOut(const Tensor& bytes) {
  return Tensor::Borrow(bytes.raw_data(), bytes.shape(), bytes.type(),
                        std::shared_ptr<void>(bytes.raw_data(), HandedOut{bytes}))
      .BorrowedFrom(bytes.device());
}

// A plain copy, on the same device.
Tensor PlainCopy(const Tensor& value) {
  return value.Clone(Layout::kPlain, HeapOf(value.device()));
}

Tensor BytesOn(Device* device, size_t bytes) {
  return Tensor::Empty({static_cast<int64_t>(bytes)}, ElementType::kUint8, Layout::kPlain,
                       HeapOf(device));
}

struct LazyForm : ValueForm {
  explicit LazyForm(std::function<Tensor()> make) : make(std::move(make)) {}
  Tensor Restore() const override { return make(); }

  std::function<Tensor()> make;
};

// `bytes` bytes on `device`: those of `value` in row-major order, if it is defined, then zeros.
Tensor Padded(const Tensor& value, size_t bytes, Device* device) {
  Tensor memory = BytesOn(device, bytes);
  const size_t used = value.defined() ? value.bytes() : 0;
  if (value.defined()) {
    Reinterpreted(memory, value.shape(), value.type()).CopyFrom(value);
  }
  memory.Slice(0, used, bytes - used).Fill(0);
  return memory;
}

}  // namespace

Tensor Settled(Tensor value) {
  return std::get_deleter<HandedOut>(value.owner()) != nullptr ? PlainCopy(value)
                                                               : std::move(value);
}

void FailWithoutGpu(const char* what) {
  Fail("{} was compiled with no GPU back end. Use its CPU counterpart.", what);
}

SyncedMemory::SyncedMemory(size_t size) : size_(size), version_(NewVersion()) {}

void SyncedMemory::Adopt(void* data, std::shared_ptr<void> owner) {
  DOPPIO_REQUIRE(data != nullptr, "set_cpu_data needs memory, not a null pointer.");
  const std::lock_guard lock(mutex_);
  Borrow(data, nullptr, std::move(owner));
}

void SyncedMemory::set_gpu_data(void* data) {
  Device& gpu = Gpu();
  DOPPIO_REQUIRE(data != nullptr, "set_gpu_data needs memory, not a null pointer.");
  const std::lock_guard lock(mutex_);
  Borrow(data, &gpu, nullptr);
}

SyncedMemory::SyncedHead SyncedMemory::head() const {
  if (known_zero()) {
    return UNINITIALIZED;
  }
  const std::lock_guard lock(mutex_);
  if (mirror_current_) {
    return SYNCED;
  }
  return value_.device() != nullptr || handed_out_.device() != nullptr ? HEAD_AT_GPU : HEAD_AT_CPU;
}

std::shared_ptr<void> SyncedMemory::Pin() {
  const std::lock_guard lock(mutex_);
  HandOut(nullptr);
  Side(nullptr, /*for_writing=*/true);
  std::shared_ptr<Tensor> pin = pin_.lock();
  if (pin == nullptr) {
    pin_ = pin = std::make_shared<Tensor>(handed_out_);
  }
  return {pin, pin->raw_data()};
}

Tensor SyncedMemory::Get(const Shape& shape, ElementType type) {
  const std::lock_guard lock(mutex_);
  return View(shape, type);
}

Tensor SyncedMemory::Snapshot(const Shape& shape, ElementType type) {
  return Settled(Get(shape, type));
}

Tensor SyncedMemory::GetForUpdate(const Shape& shape, ElementType type, Device* device) {
  const std::lock_guard lock(mutex_);
  View(shape, type);
  if (value_.defined() &&
      !(value_.unique() && value_.Is(Layout::kPlain) && value_.device() == device)) {
    value_ = value_.Clone(Layout::kPlain, HeapOf(device));
    taken_back_ = false;
  } else if (mirror_.defined() || handed_out_.device() != nullptr) {
    Side(device, /*for_writing=*/true);
  }
  form_ = nullptr;
  rounded_ = nullptr;
  version_ = NewVersion();
  return View(shape, type);
}

void SyncedMemory::MoveTo(Device* device) {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  if (released_ || handed_out_.defined()) {
    return;
  }
  if (device != nullptr) {
    Materialize();
  }
  if (value_.defined() && value_.device() != device) {
    value_ = value_.Clone(value_.layout(), HeapOf(device));
    rounded_ = nullptr;
    taken_back_ = false;
  }
}

void SyncedMemory::Set(Tensor value) {
  DOPPIO_REQUIRE(value.bytes() <= size_, "a tensor of {} does not fit in {} bytes.", value.shape(),
                 size_);
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  if (!handed_out_.defined()) {
    Replace(Settled(std::move(value)));
    return;
  }
  form_ = nullptr;
  if (mirror_.defined() && mirror_.device() == value.device()) {
    // A value that is shorter than the memory leaves the rest as it was.
    mirror_current_ = mirror_current_ || value.bytes() == size_;
    Side(value.device(), /*for_writing=*/true);
  }
  mirror_current_ = false;
  const Tensor target = Reinterpreted(handed_out_, value.shape(), value.type());
  if (value.raw_data() != target.raw_data()) {
    target.CopyFrom(value);
  } else if (!value.Is(Layout::kPlain)) {
    target.CopyFrom(PlainCopy(value));
  }
}

void SyncedMemory::SetLazily(std::function<Tensor()> make) {
  SetForm(std::make_shared<LazyForm>(std::move(make)));
}

void SyncedMemory::SetForm(std::shared_ptr<const ValueForm> form) {
  Discard();
  const bool restores_now = handed_out_.defined();
  if (restores_now) {
    Set(form->Restore());
  }
  const std::lock_guard lock(mutex_);
  form_ = !restores_now || form->kept_after_read() ? std::move(form) : nullptr;
}

void SyncedMemory::Add(const Context& context, Tensor term) {
  Set(known_zero() ? std::move(term) : kernels::Add(context, Get(term.shape(), term.type()), term));
}

void SyncedMemory::Clear() {
  if (handed_out_.defined()) {
    handed_out_.Fill(0);
    mirror_current_ = false;
  }
  Discard();
}

void SyncedMemory::Exchange(uint64_t version, std::shared_ptr<const ValueForm> form) {
  const std::lock_guard lock(mutex_);
  if (version == version_ && !handed_out_.defined() && form_ == nullptr) {
    Replace(Tensor(), std::move(form));
    version_ = version;
  }
}

std::shared_ptr<const ValueForm> SyncedMemory::form() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  return form_;
}

std::shared_ptr<const ValueForm> SyncedMemory::KeepOnlyForm() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  if (form_ == nullptr || handed_out_.defined() || value_.device() != nullptr) {
    return nullptr;
  }
  value_ = Tensor();
  taken_back_ = false;
  return form_;
}

void SyncedMemory::KeepRounded(uint64_t version, Tensor copy) {
  const std::lock_guard lock(mutex_);
  rounded_ = std::make_shared<const Tensor>(std::move(copy));
  rounded_version_ = version;
}

std::shared_ptr<const Tensor> SyncedMemory::rounded() {
  const std::lock_guard lock(mutex_);
  if (rounded_version_ != version_ || handed_out_.defined()) {
    rounded_ = nullptr;
  }
  return rounded_;
}

void SyncedMemory::Discard() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  Replace(Tensor());
}

void SyncedMemory::Release() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  const uint64_t version = version_;
  Replace(Tensor());
  version_ = version;
  released_ = !handed_out_.defined();
}

bool SyncedMemory::known_zero() const {
  const std::lock_guard lock(mutex_);
  return !value_.defined() && !handed_out_.defined() && form_ == nullptr && !released_;
}

uint64_t SyncedMemory::version() const {
  const std::lock_guard lock(mutex_);
  return handed_out_.defined() ? NewVersion() : version_;
}

Device& SyncedMemory::Gpu() const {
  const std::lock_guard lock(mutex_);
  for (const Tensor* held : {&value_, &handed_out_, &mirror_}) {
    if (held->device() != nullptr) {
      return *held->device();
    }
  }
  return Device::Open(Caffe::device_id());
}

void* SyncedMemory::Lend(Device* device, bool for_writing) {
  const std::lock_guard lock(mutex_);
  HandOut(device);
  handed_out_permanently_ = true;
  return handed_out_.device() == device && !mirror_current_ ? handed_out_.raw_data()
                                                            : Side(device, for_writing).raw_data();
}

void SyncedMemory::Borrow(void* data, Device* device, std::shared_ptr<void> owner) {
  Replace(Tensor());
  if (handed_out_.defined() && handed_out_.device() != device) {
    std::swap(handed_out_, mirror_);
  }
  if (data != handed_out_.raw_data()) {
    const Shape bytes = {static_cast<int64_t>(size_)};
    handed_out_ = MarkedHandedOut(
        Tensor::Borrow(data, bytes, ElementType::kUint8, std::move(owner)).BorrowedFrom(device));
    pin_.reset();
  }
  mirror_current_ = false;
  handed_out_permanently_ = true;
}

Tensor SyncedMemory::Side(Device* device, bool for_writing) {
  if (handed_out_.device() != device) {
    if (!mirror_.defined() || mirror_.device() != device) {
      mirror_ = MarkedHandedOut(BytesOn(device, size_));
      mirror_current_ = false;
    }
    if (!std::exchange(mirror_current_, true)) {
      mirror_.CopyFrom(handed_out_);
    }
    if (!for_writing) {
      return mirror_;
    }
    std::swap(handed_out_, mirror_);
  }
  mirror_current_ = mirror_current_ && !for_writing;
  return handed_out_;
}

Tensor SyncedMemory::View(const Shape& shape, ElementType type) {
  TakeBackIfUnpinned();
  if (value_.defined() && value_.shape() == shape && value_.type() == type) {
    return value_;
  }
  const size_t bytes = shape.count() * SizeOf(type);
  DOPPIO_REQUIRE(bytes <= size_, "cannot read {} from {} bytes.", shape, size_);
  if (handed_out_.defined()) {
    return Reinterpreted(handed_out_, shape, type);
  }
  Materialize();
  if (!value_.defined()) {
    value_ = Tensor::Full(shape, type, 0);
  } else if (value_.bytes() < bytes) {
    value_ = Reinterpreted(Padded(value_, bytes, value_.device()), shape, type);
  } else if (!value_.Is(Layout::kPlain)) {
    value_ = PlainCopy(value_);
  }
  return Reinterpreted(value_, shape, type);
}

void SyncedMemory::HandOut(Device* device) {
  if (!handed_out_.defined()) {
    Materialize();
    const bool reusable = taken_back_ && value_.unique() && device == nullptr;
    handed_out_ = MarkedHandedOut(reusable ? value_ : Padded(value_, size_, device));
    Replace(Tensor(), form_);
  }
}

// The last pin may go while a net runs, so its going changes nothing until this is called.
void SyncedMemory::TakeBackIfUnpinned() {
  if (handed_out_.defined() && !handed_out()) {
    Replace(std::get_deleter<HandedOut>(handed_out_.owner())->unmarked, form_);
    handed_out_ = Tensor();
    taken_back_ = true;
    // A form counts again if nothing was written through the pin.
    if (form_ != nullptr) {
      const Tensor before = form_->Restore();
      form_ =
          std::memcmp(before.raw_data(), value_.raw_data(), before.bytes()) == 0 ? form_ : nullptr;
    }
  }
}

void SyncedMemory::Materialize() {
  DOPPIO_REQUIRE(
      !released_,
      "this blob has no value, because it is not among the outputs that were asked for. Add it "
      "to `outputs` in Python, or to KeepOnly in C++. A solver keeps only its net's outputs after "
      "keep_only_outputs, or with `recompute`.");
  if (form_ != nullptr && !value_.defined()) {
    value_ = form_->Restore();
    form_ = form_->kept_after_read() ? form_ : nullptr;
  }
}

void SyncedMemory::Replace(Tensor value, std::shared_ptr<const ValueForm> form) {
  value_ = std::move(value);
  form_ = std::move(form);
  rounded_ = nullptr;
  released_ = false;
  taken_back_ = false;
  version_ = NewVersion();
}

}  // namespace caffe
