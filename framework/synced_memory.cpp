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

// The same values, where no write through a pointer can reach them.
Tensor Settled(Tensor value) {
  return std::get_deleter<HandedOut>(value.owner()) != nullptr ? PlainCopy(value)
                                                               : std::move(value);
}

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
  exact_ = Tensor();
  prepared_ = nullptr;
  version_ = NewVersion();
  return View(shape, type);
}

void SyncedMemory::MoveTo(Device* device) {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  if (released_ || exact_.defined()) {
    return;
  }
  if (device != nullptr) {
    Materialize();
  }
  if (value_.defined() && value_.device() != device) {
    value_ = value_.Clone(value_.layout(), HeapOf(device));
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
  exact_ = Tensor();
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
  if (handed_out_.defined()) {
    Set(make());
    return;
  }
  const std::lock_guard lock(mutex_);
  Replace(Tensor());
  make_ = std::move(make);
}

void SyncedMemory::Add(const Context& context, Tensor term) {
  Set(known_zero() ? std::move(term) : kernels::Add(context, Get(term.shape(), term.type()), term));
}

void SyncedMemory::AddProduct(const Context& context, Factors factors) {
  const bool saves_memory =
      factors.left.count() + factors.right.count() < factors.left.size(0) * factors.right.size(1);
  if (!expects_factors_ || !saves_memory || !known_zero()) {
    Add(context, kernels::MatMul(context, factors.left, factors.right));
    return;
  }
  factors = {Settled(factors.left), Settled(factors.right)};
  SetLazily([context, factors] { return kernels::MatMul(context, factors.left, factors.right); });
  factors_ = std::move(factors);
}

void SyncedMemory::ExpectFactors() { expects_factors_ = true; }

SyncedMemory::Factors SyncedMemory::TakeFactors() {
  expects_factors_ = false;
  return std::exchange(factors_, {});
}

void SyncedMemory::Clear() {
  if (handed_out_.defined()) {
    handed_out_.Fill(0);
    mirror_current_ = false;
  }
  Discard();
}

void SyncedMemory::SetExact(Tensor value, ElementType shown) {
  value = Settled(std::move(value));
  SetLazily([value, shown] { return value.To(shown); });
  const std::lock_guard lock(mutex_);
  exact_ = std::move(value);
}

Tensor SyncedMemory::GetExact(const Shape& shape, ElementType type, ElementType shown) {
  const std::lock_guard lock(mutex_);
  // Once converted, the value may have been written to through a pointer.
  const auto overwritten = [&] {
    const Tensor expected = exact_.To(shown);
    const Tensor actual = View(shape, shown).To(shown);
    return std::memcmp(expected.raw_data(), actual.raw_data(), expected.bytes()) != 0;
  };
  if (!exact_.defined() || exact_.type() != type || exact_.count() != shape.count() ||
      (!make_ && overwritten())) {
    return View(shape, shown).To(type);
  }
  return exact_.shape() == shape ? exact_ : exact_.To(type).Reshape(shape);
}

void SyncedMemory::SetPrepared(std::shared_ptr<const kernels::PreparedWeights> weights) {
  Discard();
  SetLazily([weights] { return weights->Restore(); });
  Exchange(version(), std::move(weights));
}

void SyncedMemory::Exchange(uint64_t version,
                            std::shared_ptr<const kernels::PreparedWeights> weights) {
  const std::lock_guard lock(mutex_);
  if (version == version_ && !handed_out_.defined() && prepared_ == nullptr) {
    HoldOnly(std::move(weights));
  }
}

std::shared_ptr<const kernels::PreparedWeights> SyncedMemory::prepared() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  if (value_.device() != nullptr) {
    return nullptr;
  }
  if (prepared_ != nullptr && value_.defined()) {
    HoldOnly(prepared_);
  }
  return prepared_;
}

void SyncedMemory::Discard() {
  const std::lock_guard lock(mutex_);
  TakeBackIfUnpinned();
  Replace(Tensor());
}

void SyncedMemory::Release() {
  Discard();
  released_ = !handed_out_.defined();
}

bool SyncedMemory::known_zero() const {
  const std::lock_guard lock(mutex_);
  return !value_.defined() && !handed_out_.defined() && !make_ && !released_;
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
  for_good_ = true;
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
  for_good_ = true;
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
    suspended_ = prepared_;
    Replace(Tensor(), exact_);
  }
}

// The last pin may go while a net runs, so its going changes nothing until this is called.
void SyncedMemory::TakeBackIfUnpinned() {
  if (handed_out_.defined() && !handed_out()) {
    Replace(std::get_deleter<HandedOut>(handed_out_.owner())->unmarked, exact_);
    handed_out_ = Tensor();
    taken_back_ = true;
    if (const auto weights = std::exchange(suspended_, nullptr)) {
      const Tensor before = weights->Restore();
      prepared_ = std::memcmp(before.raw_data(), value_.raw_data(), before.bytes()) == 0 ? weights
                                                                                         : nullptr;
    }
  }
}

void SyncedMemory::HoldOnly(std::shared_ptr<const kernels::PreparedWeights> weights) {
  value_ = Tensor();
  taken_back_ = false;
  make_ = [weights] { return weights->Restore(); };
  prepared_ = std::move(weights);
}

void SyncedMemory::Materialize() {
  DOPPIO_REQUIRE(!released_,
                 "this blob's memory has been reused, because it is not among the outputs that "
                 "were asked for. List it with them.");
  if (make_) {
    value_ = make_();
    make_ = nullptr;
    factors_ = {};
  }
}

void SyncedMemory::Replace(Tensor value, Tensor exact) {
  value_ = std::move(value);
  exact_ = std::move(exact);
  prepared_ = nullptr;
  make_ = nullptr;
  factors_ = {};
  released_ = false;
  taken_back_ = false;
  version_ = NewVersion();
}

}  // namespace caffe
