#include "framework/filler.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/rng.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sampling.hpp"

namespace caffe {
namespace {

// Where a filler's random numbers come from.
class Sampler {
 public:
  virtual ~Sampler() = default;

  virtual Tensor Uniform(const Shape& shape, double low, double high) = 0;
  virtual Tensor Gaussian(const Shape& shape, double mean, double deviation) = 0;
  // `x`, with each element kept with this probability, and else 0.
  virtual Tensor Thinned(const Tensor& x, double kept) = 0;
};

class StreamSampler : public Sampler {
 public:
  StreamSampler(const Context& context, ElementType type, Random stream)
      : context_(context), type_(type), stream_(stream) {}

  Tensor Uniform(const Shape& shape, double low, double high) override {
    return kernels::SampleUniform(context_, shape, type_, low, high, stream_);
  }
  Tensor Gaussian(const Shape& shape, double mean, double deviation) override {
    return kernels::SampleGaussian(context_, shape, type_, mean, deviation, stream_);
  }
  Tensor Thinned(const Tensor& x, double kept) override {
    return kernels::Drop(context_, x, 1 - kept, 1, stream_.ForkAt(2 * x.count()));
  }

 private:
  const Context& context_;
  ElementType type_;
  Random stream_;
};

template <typename Dtype>
class TwisterSampler : public Sampler {
 public:
  Tensor Uniform(const Shape& shape, double low, double high) override {
    Tensor x = Tensor::Empty(shape, ElementTypeOf<Dtype>());
    caffe_rng_uniform<Dtype>(x.count(), low, high, x.data<Dtype>());
    return x;
  }
  Tensor Gaussian(const Shape& shape, double mean, double deviation) override {
    Tensor x = Tensor::Empty(shape, ElementTypeOf<Dtype>());
    caffe_rng_gaussian<Dtype>(x.count(), mean, deviation, x.data<Dtype>());
    return x;
  }
  Tensor Thinned(const Tensor& x, double kept) override {
    const Tensor mask = Tensor::Empty(x.shape(), ElementTypeOf<int>());
    caffe_rng_bernoulli<Dtype>(x.count(), std::min(kept, 1.0), mask.data<int>());
    return kernels::Multiply(Caffe::context(x.type()), x, mask.To(x.type()));
  }
};

struct FillRequest {
  const Context& context;
  const FillerParameter& filler;
  const Shape& shape;
  ElementType type;
  Sampler& sampler;

  Tensor Uniform(double low, double high) const { return sampler.Uniform(shape, low, high); }
  Tensor Gaussian(double mean, double deviation) const {
    return sampler.Gaussian(shape, mean, deviation);
  }

  // For weights of (outputs, inputs, kernel...).
  double Fan() const {
    const auto fan_in = static_cast<double>(shape.count(1));
    const auto fan_out = static_cast<double>(shape[0] * shape.count(std::min(2, shape.rank())));
    switch (filler.variance_norm()) {
      case FillerParameter::FAN_OUT:
        return fan_out;
      case FillerParameter::AVERAGE:
        return (fan_in + fan_out) / 2;
      default:
        return fan_in;
    }
  }
};

Tensor FillConstant(const FillRequest& request) {
  return request.context.Full(request.shape, request.type, request.filler.value());
}

Tensor FillUniform(const FillRequest& request) {
  return request.Uniform(request.filler.min(), request.filler.max());
}

Tensor FillGaussian(const FillRequest& request) {
  Tensor dense = request.Gaussian(request.filler.mean(), request.filler.std());
  if (request.filler.sparse() < 0) {
    return dense;
  }
  const double kept = request.filler.sparse() / static_cast<double>(request.shape[0]);
  return request.sampler.Thinned(dense, kept);
}

Tensor FillPositiveUnitball(const FillRequest& request) {
  const Shape& shape = request.shape;
  const Tensor rows = request.Uniform(0, 1).Reshape({shape[0], shape.count(1)});
  const Tensor sums = kernels::SumTo(request.context, rows, {shape[0], 1});
  return kernels::Divide(request.context, rows, sums).Reshape(shape);
}

Tensor FillXavier(const FillRequest& request) {
  const double limit = std::sqrt(3 / request.Fan());
  return request.Uniform(-limit, limit);
}

Tensor FillMsra(const FillRequest& request) {
  return request.Gaussian(0, std::sqrt(2 / request.Fan()));
}

// Each kernel is the product of a triangle across and a triangle down.
Tensor FillBilinear(const FillRequest& request) {
  const int64_t size = request.shape[3];
  const double factor = std::ceil(size / 2.0);
  vector<double> triangle(size);
  for (int64_t i = 0; i < size; ++i) {
    triangle[i] = 1 - std::abs(i - (size - 1) / 2.0) / factor;
  }
  const Tensor across = Tensor::FromVector({size}, triangle).To(request.type);
  return kernels::Multiply(request.context, across.Broadcast(request.shape),
                           across.Reshape({size, 1}));
}

using FillFunction = Tensor (*)(const FillRequest&);

FillFunction FillFunctionOf(const string& type) {
  static const map<string, FillFunction> functions = {
      {"bilinear", FillBilinear},
      {"constant", FillConstant},
      {"gaussian", FillGaussian},
      {"msra", FillMsra},
      {"positive_unitball", FillPositiveUnitball},
      {"uniform", FillUniform},
      {"xavier", FillXavier},
  };
  vector<string> names;
  for (const auto& [name, function] : functions) {
    if (name == type) {
      return function;
    }
    names.push_back(name);
  }
  Fail("there is no filler \"{}\".{} The fillers are {}.", type, DidYouMean(type, names),
       fmt::join(names, ", "));
}

}  // namespace

void CheckFiller(const FillerParameter& filler, const Shape& shape) {
  const FillFunction fill = FillFunctionOf(filler.type());
  DOPPIO_REQUIRE(filler.sparse() == -1 || (fill == FillGaussian && filler.sparse() >= 0),
                 "sparse is {}, but it is a count, and only for the gaussian filler.",
                 filler.sparse());
  DOPPIO_REQUIRE(fill != FillUniform || filler.min() <= filler.max(),
                 "the uniform filler's min, {}, is above its max, {}.", filler.min(), filler.max());
  DOPPIO_REQUIRE(fill != FillGaussian || filler.std() >= 0,
                 "the gaussian filler's std is {}, but must not be negative.", filler.std());
  DOPPIO_REQUIRE(fill != FillBilinear || (shape.rank() == 4 && shape[2] == shape[3]),
                 "the bilinear filler needs four axes and a square kernel, not {}.", shape);
  const bool by_rows = fill == FillXavier || fill == FillMsra || fill == FillPositiveUnitball ||
                       filler.sparse() >= 0;
  DOPPIO_REQUIRE(!by_rows || shape.rank() > 0, "the {} filler cannot fill a scalar.",
                 filler.type());
}

Tensor DrawFiller(const Context& context, const FillerParameter& filler, const Shape& shape,
                  ElementType type, Random stream) {
  CheckFiller(filler, shape);
  StreamSampler sampler(context, type, stream);
  return FillFunctionOf(filler.type())({context, filler, shape, type, sampler});
}

FillerParameter ConstantFill(float value) {
  FillerParameter filler;
  filler.set_value(value);
  return filler;
}

template <typename Dtype>
void Filler<Dtype>::Fill(Blob<Dtype>* blob) {
  const ElementType type = ElementTypeOf<Dtype>();
  CheckFiller(filler_param_, blob->dims());
  DOPPIO_REQUIRE(blob->count() > 0, "the blob to fill has no elements. Reshape it first.");
  TwisterSampler<Dtype> sampler;
  blob->set_data(FillFunctionOf(filler_param_.type())(
      {Caffe::context(type), filler_param_, blob->dims(), type, sampler}));
}

template class Filler<float>;
template class Filler<double>;

}  // namespace caffe
