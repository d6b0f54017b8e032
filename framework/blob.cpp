#include "framework/blob.hpp"

#include <climits>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

int AsInt(int64_t value, const Shape& dims) {
  DOPPIO_REQUIRE(value <= INT_MAX, "the blob of {} needs a count of {}, which an int cannot hold.",
                 dims, value);
  return static_cast<int>(value);
}

// The count without the sizes of 0, which leave the strides of the other axes as large as ever.
double SpanOf(const Shape& dims) {
  return std::accumulate(dims.begin(), dims.end(), 1.0, [](double span, int64_t size) {
    return span * std::max<int64_t>(size, 1);
  });
}

template <typename Dtype, typename Term>
Dtype SumOf(const Tensor& elements, Term term) {
  const Dtype* const first = elements.data<Dtype>();
  return static_cast<Dtype>(std::accumulate(first, first + elements.count(), 0.0,
                                            [&](double sum, double x) { return sum + term(x); }));
}

// Elements of a blob's own type, which read as the net's.
struct ExactForm : ValueForm {
  ExactForm(Tensor exact, ElementType shown) : exact(std::move(exact)), shown(shown) {}

  Tensor Restore() const override { return exact.To(shown); }
  bool kept_after_read() const override { return true; }

  // Whether `value`, which may have been written through a pointer, still shows these elements.
  bool IsShownBy(const Tensor& value) const {
    const Tensor expected = Restore();
    return std::memcmp(expected.raw_data(), value.To(shown).raw_data(), expected.bytes()) == 0;
  }

  Tensor exact;
  ElementType shown;
};

double Magnitude(double x) { return std::abs(x); }
double Square(double x) { return x * x; }

// Sets `memory` to alpha times itself, less `other` if that is defined, wherever it is.
template <typename Dtype>
void ScaleAndSubtract(SyncedMemory& memory, Dtype alpha, const Shape& dims,
                      const Tensor& other = Tensor()) {
  constexpr ElementType kType = ElementTypeOf<Dtype>();
  Device* const device = std::is_integral_v<Dtype> ? nullptr : memory.Get(dims, kType).device();
  const Tensor x = memory.GetForUpdate(dims, kType, device);
  if (device != nullptr) {
    const Context& gpu = Caffe::context(kType, device);
    x.CopyFrom(other.defined() ? kernels::WeightedSum(gpu, alpha, x, -1, other)
                               : kernels::Scaled(gpu, x, alpha));
    return;
  }
  Dtype* const first = x.data<Dtype>();
  if (other.defined()) {
    const Tensor plain = other.To(kType);
    std::transform(first, first + x.count(), plain.data<Dtype>(), first,
                   [=](Dtype a, Dtype b) { return alpha * a - b; });
  } else {
    std::for_each(first, first + x.count(), [=](Dtype& a) { a *= alpha; });
  }
}

}  // namespace

template <typename Dtype>
Blob<Dtype>::Blob() {
  Reserve(0);
}

template <typename Dtype>
Blob<Dtype>::Blob(const vector<int>& shape) : Blob() {
  Reshape(shape);
}

template <typename Dtype>
Blob<Dtype>::Blob(int num, int channels, int height, int width) : Blob() {
  Reshape(num, channels, height, width);
}

template <typename Dtype>
void Blob<Dtype>::Resize(const Shape& dims) {
  const int64_t count = dims.count();
  shape_knowledge_ = ShapeKnowledge::kShape;
  if (dims == dims_ && count == count_) {
    return;
  }
  vector<int> shape = dims.ToInts();
  DOPPIO_REQUIRE(SpanOf(dims) <= kMostElements,
                 "a blob of {} is too large to address: it may have {} elements.", dims,
                 kMostElements);
  if (count * sizeof(Dtype) > std::min(data_->size(), diff_->size())) {
    Reserve(count);
  }
  shape_ = std::move(shape);
  gpu_shape_ = Tensor();
  dims_ = dims;
  count_ = count;
}

template <typename Dtype>
void Blob<Dtype>::Reshape(const BlobShape& shape) {
  Resize(ShapeOf(shape));
}

template <typename Dtype>
string Blob<Dtype>::shape_string() const {
  return fmt::format("{}{}({})", fmt::join(shape_, " "), shape_.empty() ? "" : " ", count_);
}

template <typename Dtype>
bool Blob<Dtype>::ShapeEquals(const BlobProto& other) const {
  if (HasLegacyShape(other)) {
    return ShapeOf(other) == Shape::Filled(4 - num_axes(), 1).Append(dims_);
  }
  return ShapeOf(other) == dims_;
}

template <typename Dtype>
int Blob<Dtype>::count() const {
  return AsInt(count_, dims_);
}

template <typename Dtype>
int Blob<Dtype>::count(int start_axis, int end_axis) const {
  return AsInt(dims_.count(start_axis, end_axis), dims_);
}

template <typename Dtype>
int Blob<Dtype>::offset(int n, int c, int h, int w) const {
  const int index[] = {n, c, h, w};
  int64_t offset = 0;
  for (int axis = 0; axis < 4; ++axis) {
    // One past the end is allowed, for the end of a range.
    DOPPIO_REQUIRE(index[axis] >= 0 && index[axis] <= LegacyShape(axis),
                   "the index ({}) is outside the blob of {}.", fmt::join(index, ", "), dims_);
    offset = offset * LegacyShape(axis) + index[axis];
  }
  return AsInt(offset, dims_);
}

template <typename Dtype>
int Blob<Dtype>::offset(const vector<int>& indices) const {
  int64_t offset = 0;
  for (size_t axis = 0; axis < std::max(shape_.size(), indices.size()); ++axis) {
    const int index = axis < indices.size() ? indices[axis] : 0;
    DOPPIO_REQUIRE(axis < shape_.size() && index >= 0 && index < shape_[axis],
                   "the index ({}) is outside the blob of {}.", fmt::join(indices, ", "), dims_);
    offset = offset * shape_[axis] + index;
  }
  return AsInt(offset, dims_);
}

template <typename Dtype>
int Blob<Dtype>::LegacyShape(int axis) const {
  DOPPIO_REQUIRE(num_axes() <= 4 && axis >= -4 && axis < 4,
                 "num, channels, height and width describe up to four axes, not axis {} of {}.",
                 axis, dims_);
  return axis >= num_axes() || axis < -num_axes() ? 1 : shape(axis);
}

template <typename Dtype>
void Blob<Dtype>::set_data(Tensor value) {
  if (type_ == ElementTypeOf<Dtype>()) {
    data_->Set(Fitted(std::move(value)));
  } else {
    data_->SetForm(std::make_shared<ExactForm>(Settled(Fitted(std::move(value), type_)),
                                               ElementTypeOf<Dtype>()));
  }
}

template <typename Dtype>
Tensor Blob<Dtype>::tensor() const {
  if (type_ == ElementTypeOf<Dtype>()) {
    return data_tensor();
  }
  const auto form = std::dynamic_pointer_cast<const ExactForm>(data_->form());
  if (form == nullptr || form->exact.type() != type_ || form->exact.count() != count_ ||
      (data_->handed_out() && !form->IsShownBy(data_tensor()))) {
    return data_tensor().To(type_);
  }
  return form->exact.shape() == dims_ ? form->exact : form->exact.To(type_).Reshape(dims_);
}

template <typename Dtype>
void Blob<Dtype>::MoveDataTo(Device* device) const {
  if (type_ == ElementTypeOf<Dtype>()) {
    data_->MoveTo(device);
  }
}

template <typename Dtype>
void Blob<Dtype>::set_cpu_data(Dtype* data) {
  ReserveExactly();
  data_->set_cpu_data(data);
}

template <typename Dtype>
void Blob<Dtype>::set_gpu_data(Dtype* data) {
  ReserveExactly();
  data_->set_gpu_data(data);
}

template <typename Dtype>
const int* Blob<Dtype>::gpu_shape() const {
  Device& gpu = Device::Open(Caffe::device_id());
  if (gpu_shape_.device() != &gpu) {
    gpu_shape_ = Tensor::FromVector({dims_.rank()}, shape_).Clone(Layout::kPlain, gpu.allocator());
  }
  return gpu_shape_.data_on<int>(&gpu);
}

template <typename Dtype>
void Blob<Dtype>::ShareData(const Blob& other) {
  DOPPIO_REQUIRE(count_ == other.count_, "a blob of {} cannot share with one of {}.", dims_,
                 other.dims_);
  data_ = other.data_;
}

template <typename Dtype>
void Blob<Dtype>::ShareDiff(const Blob& other) {
  DOPPIO_REQUIRE(count_ == other.count_, "a blob of {} cannot share with one of {}.", dims_,
                 other.dims_);
  diff_ = other.diff_;
}

template <typename Dtype>
void Blob<Dtype>::CopyFrom(const Blob& source, bool copy_diff, bool reshape) {
  DOPPIO_REQUIRE(reshape || (dims_ == source.dims_ && count_ == source.count_),
                 "cannot copy a blob of {} into one of {}.", source.dims_, dims_);
  ReshapeLike(source);
  if (copy_diff) {
    set_diff(source.diff_tensor().Clone());
  } else {
    set_data(source.tensor().Clone());
  }
}

template <typename Dtype>
void Blob<Dtype>::FromProto(const BlobProto& proto, bool reshape) {
  DOPPIO_REQUIRE(reshape || ShapeEquals(proto), "cannot load a blob of {} into one of {}.",
                 ShapeOf(proto), dims_);
  const Tensor data = DataOf(proto);
  const Tensor diff = DiffOf(proto);
  if (reshape) {
    Resize(data.shape());
  }
  set_data(data);
  if (diff.defined()) {
    set_diff(diff);
  }
}

template <typename Dtype>
void Blob<Dtype>::ToProto(BlobProto* proto, bool write_diff) const {
  ToBlobProto(tensor(), write_diff ? diff_tensor() : Tensor(), proto);
}

template <typename Dtype>
void Blob<Dtype>::Update() {
  ScaleAndSubtract<Dtype>(*data_, 1, dims_, diff_tensor());
}

template <typename Dtype>
Dtype Blob<Dtype>::asum_data() const {
  return SumOf<Dtype>(Elements(*data_), Magnitude);
}

template <typename Dtype>
Dtype Blob<Dtype>::asum_diff() const {
  return SumOf<Dtype>(Elements(*diff_), Magnitude);
}

template <typename Dtype>
Dtype Blob<Dtype>::sumsq_data() const {
  return SumOf<Dtype>(Elements(*data_), Square);
}

template <typename Dtype>
Dtype Blob<Dtype>::sumsq_diff() const {
  return SumOf<Dtype>(Elements(*diff_), Square);
}

template <typename Dtype>
void Blob<Dtype>::scale_data(Dtype factor) {
  if (!data_->known_zero()) {
    ScaleAndSubtract(*data_, factor, dims_);
  }
}

template <typename Dtype>
void Blob<Dtype>::scale_diff(Dtype factor) {
  if (!diff_->known_zero()) {
    ScaleAndSubtract(*diff_, factor, dims_);
  }
}

template <typename Dtype>
Tensor Blob<Dtype>::Fitted(Tensor value, ElementType type) const {
  DOPPIO_REQUIRE(value.defined() && value.count() == count_,
                 "a tensor of {} does not fit a blob of {}.", value.shape(), dims_);
  DOPPIO_REQUIRE(
      value.quantization() == nullptr || !IsInteger(type),
      "a blob of {} cannot keep scales. Take the tensor's integers with WithoutQuantization.",
      NameOf(type));
  if (value.type() != type) {
    return value.To(type);
  }
  return value;
}

template <typename Dtype>
Dtype Blob<Dtype>::ElementAt(SyncedMemory& memory, int64_t position) const {
  DOPPIO_REQUIRE(position < count_, "position {} is outside the blob of {}.", position, dims_);
  const Tensor value = memory.Get(dims_, ElementTypeOf<Dtype>());
  auto* element = static_cast<Dtype*>(value.raw_data());
  for (int axis = dims_.rank() - 1; axis >= 0; position /= dims_[axis--]) {
    element += position % dims_[axis] * value.strides()[axis];
  }
  return value.device() == nullptr
             ? *element
             : Tensor::Borrow(element, {}, value.type()).BorrowedFrom(value.device()).Item();
}

template <typename Dtype>
void Blob<Dtype>::ReserveExactly() {
  if (data_->size() != count_ * sizeof(Dtype)) {
    Reserve(count_);
  }
}

template <typename Dtype>
void Blob<Dtype>::Reserve(int64_t count) {
  data_ = boost::make_shared<SyncedMemory>(count * sizeof(Dtype));
  diff_ = boost::make_shared<SyncedMemory>(count * sizeof(Dtype));
}

template <typename Dtype>
Tensor Blob<Dtype>::Elements(SyncedMemory& memory) const {
  if (memory.known_zero()) {
    return Tensor::Empty({0}, ElementTypeOf<Dtype>());
  }
  const Tensor value = memory.Get(dims_, ElementTypeOf<Dtype>());
  return Caffe::context(value.type()).Dense(value).Strided({count_}, {1});
}

template class Blob<float>;
template class Blob<double>;
template class Blob<int>;
template class Blob<unsigned>;

}  // namespace caffe
