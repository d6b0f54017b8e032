// Weight initialisation.
#pragma once

#include "framework/blob.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Throws unless `filler` is of a known type, with options that suit `shape`.
void CheckFiller(const FillerParameter& filler, const Shape& shape);

// The values that `filler` gives, which depend on nothing but the arguments.
Tensor DrawFiller(const Context& context, const FillerParameter& filler, const Shape& shape,
                  ElementType type, Random stream);

// A filler that gives `value` everywhere.
FillerParameter ConstantFill(float value);

// Fills blobs from the calling thread's Caffe::rng_stream().
template <typename Dtype>
class Filler {
 public:
  explicit Filler(const FillerParameter& param) : filler_param_(param) {}
  virtual ~Filler() = default;

  virtual void Fill(Blob<Dtype>* blob);

 protected:
  Filler(const FillerParameter& param, const char* type) : filler_param_(param) {
    filler_param_.set_type(type);
  }

  FillerParameter filler_param_;
};

// The filler of `param`'s type, which the caller deletes.
template <typename Dtype>
Filler<Dtype>* GetFiller(const FillerParameter& param) {
  return new Filler<Dtype>(param);
}

// Each of these classes uses its own distribution, and ignores the `type` in its parameter.
#define DOPPIO_FILLER_CLASS(Name, type)                                                 \
  template <typename Dtype>                                                             \
  class Name##Filler : public Filler<Dtype> {                                           \
   public:                                                                              \
    explicit Name##Filler(const FillerParameter& param) : Filler<Dtype>(param, type) {} \
  }
DOPPIO_FILLER_CLASS(Constant, "constant");
DOPPIO_FILLER_CLASS(Uniform, "uniform");
DOPPIO_FILLER_CLASS(Gaussian, "gaussian");
DOPPIO_FILLER_CLASS(PositiveUnitball, "positive_unitball");
DOPPIO_FILLER_CLASS(Xavier, "xavier");
DOPPIO_FILLER_CLASS(MSRA, "msra");
DOPPIO_FILLER_CLASS(Bilinear, "bilinear");
#undef DOPPIO_FILLER_CLASS

}  // namespace caffe
