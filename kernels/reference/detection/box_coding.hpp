#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/detection/priors.hpp"

namespace caffe::kernels::reference {

using Offsets = std::array<float, 4>;

inline Box Decoded(const Offsets& d, const Box& prior, const BoxCoding& coding) {
  const bool relative = coding.kind != BoxCoding::kCorner;
  const float width = relative ? prior.width() + Margin(coding.unit) : 1;
  const float height = relative ? prior.height() + Margin(coding.unit) : 1;
  if (coding.kind == BoxCoding::kCentreSize) {
    return BoxAround(prior.xmin + width / 2 + d[0] * width, prior.ymin + height / 2 + d[1] * height,
                     std::exp(d[2]) * width, std::exp(d[3]) * height);
  }
  return {prior.xmin + d[0] * width, prior.ymin + d[1] * height, prior.xmax + d[2] * width,
          prior.ymax + d[3] * height};
}

// The inverse of Decoded, for fractions.
inline Offsets Encoded(const Box& box, const Box& prior, const BoxCoding& coding) {
  const bool relative = coding.kind != BoxCoding::kCorner;
  const float width = relative ? prior.width() : 1;
  const float height = relative ? prior.height() : 1;
  if (coding.kind == BoxCoding::kCentreSize) {
    return {(box.centre_x() - prior.centre_x()) / width,
            (box.centre_y() - prior.centre_y()) / height, std::log(box.width() / width),
            std::log(box.height() / height)};
  }
  return {(box.xmin - prior.xmin) / width, (box.ymin - prior.ymin) / height,
          (box.xmax - prior.xmax) / width, (box.ymax - prior.ymax) / height};
}

// `x` as plain float.
inline Tensor PlainFloats(const Context& context, const Tensor& x) {
  return context.Plain(x).To(ElementType::kFloat32);
}

// PriorPredictions, read one prior at a time.
class PredictionReader {
 public:
  PredictionReader(const Context& context, const PriorPredictions& predictions,
                   const BoxCoding& coding)
      : held_{PlainFloats(context, predictions.offsets), PlainFloats(context, predictions.scores),
              PlainFloats(context, predictions.priors)},
        coding_(coding),
        offsets_(held_.offsets.data<float>()),
        scores_(held_.scores.data<float>()),
        priors_(held_.priors.data<float>()),
        prior_count_(held_.scores.size(1)),
        class_count_(held_.scores.size(2)),
        boxes_per_prior_(held_.offsets.size(2)) {}

  int64_t image_count() const { return held_.scores.size(0); }
  int64_t prior_count() const { return prior_count_; }
  int64_t class_count() const { return class_count_; }
  bool shares_boxes() const { return boxes_per_prior_ == 1; }

  Box prior(int64_t p) const { return BoxAt(priors_ + 4 * p); }
  const float* variances(int64_t p) const { return priors_ + 4 * (prior_count_ + p); }
  // One for each class.
  const float* scores(int64_t image, int64_t p) const {
    return scores_ + (image * prior_count_ + p) * class_count_;
  }
  // Among the offsets, taken as rows of 4.
  int64_t OffsetRow(int64_t image, int64_t p, int64_t label) const {
    return (image * prior_count_ + p) * boxes_per_prior_ + (shares_boxes() ? 0 : label);
  }
  const float* offsets(int64_t row) const { return offsets_ + 4 * row; }

  Box PredictedBox(int64_t image, int64_t p, int64_t label) const {
    const float* const predicted = offsets(OffsetRow(image, p, label));
    Offsets d;
    for (int i = 0; i < 4; ++i) {
      d[i] = coding_.uses_variances ? predicted[i] * variances(p)[i] : predicted[i];
    }
    return Decoded(d, prior(p), coding_);
  }

 private:
  PriorPredictions held_;
  BoxCoding coding_;
  const float* offsets_;
  const float* scores_;
  const float* priors_;
  int64_t prior_count_;
  int64_t class_count_;
  int64_t boxes_per_prior_;
};

}  // namespace caffe::kernels::reference
