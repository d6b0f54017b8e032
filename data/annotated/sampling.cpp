#include "data/annotated/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "data/chance.hpp"

namespace caffe {
namespace {

Box DrawCrop(const Sampler& sampler, Random* random) {
  const float scale = Between(sampler.min_scale(), sampler.max_scale(), random);
  // Beyond these limits a side would be longer than the image's.
  const float aspect =
      std::clamp(Between(sampler.min_aspect_ratio(), sampler.max_aspect_ratio(), random),
                 scale * scale, 1 / (scale * scale));
  const float width = scale * std::sqrt(aspect);
  const float height = scale / std::sqrt(aspect);
  const float left = Between(0, 1 - width, random);
  const float top = Between(0, 1 - height, random);
  return Clipped({left, top, left + width, top + height}, kWholeImageBox);
}

bool Suits(const Box& crop, const Box& object, const SampleConstraint& limits) {
  const auto within = [](float value, float least, bool has_most, float most) {
    return value >= least && (!has_most || value <= most);
  };
  return within(Overlap(crop, object), limits.min_jaccard_overlap(),
                limits.has_max_jaccard_overlap(), limits.max_jaccard_overlap()) &&
         within(Coverage(crop, object), limits.min_sample_coverage(),
                limits.has_max_sample_coverage(), limits.max_sample_coverage()) &&
         within(Coverage(object, crop), limits.min_object_coverage(),
                limits.has_max_object_coverage(), limits.max_object_coverage());
}

void AddCrops(const BatchSampler& sampler, const AnnotatedObjects& objects, Random* random,
              std::vector<Box>* crops) {
  const SampleConstraint& limits = sampler.sample_constraint();
  const bool unlimited = limits.ByteSizeLong() == 0;
  uint32_t wanted = sampler.has_max_sample() ? sampler.max_sample() : sampler.max_trials();
  for (uint32_t trial = 0; trial < sampler.max_trials() && wanted > 0; ++trial) {
    const Box crop = DrawCrop(sampler.sampler(), random);
    const auto suits = [&](const AnnotatedObject& object) {
      return Suits(crop, object.box, limits);
    };
    if (unlimited || std::any_of(objects.begin(), objects.end(), suits)) {
      crops->push_back(crop);
      --wanted;
    }
  }
}

bool IsEmitted(const Box& object, const Box& frame, const EmitConstraint& constraint) {
  if (constraint.emit_type() == EmitConstraint::MIN_OVERLAP) {
    return Coverage(object, frame) > constraint.emit_overlap();
  }
  return object.centre_x() >= frame.xmin && object.centre_x() <= frame.xmax &&
         object.centre_y() >= frame.ymin && object.centre_y() <= frame.ymax;
}

}  // namespace

void CheckSamplers(const AnnotatedDataParameter& param) {
  for (const BatchSampler& batch_sampler : param.batch_sampler()) {
    const Sampler& sampler = batch_sampler.sampler();
    DOPPIO_REQUIRE(
        sampler.min_scale() > 0 && sampler.min_scale() <= sampler.max_scale() &&
            sampler.max_scale() <= 1,
        "min_scale and max_scale are {} and {}, but must rise from above 0 to at most 1.",
        sampler.min_scale(), sampler.max_scale());
    DOPPIO_REQUIRE(
        sampler.min_aspect_ratio() > 0 &&
            sampler.min_aspect_ratio() <= sampler.max_aspect_ratio() &&
            std::isfinite(sampler.max_aspect_ratio()),
        "min_aspect_ratio and max_aspect_ratio are {} and {}, but must rise from above 0.",
        sampler.min_aspect_ratio(), sampler.max_aspect_ratio());
  }
}

Box SampleCrop(const AnnotatedDataParameter& param, const AnnotatedObjects& objects,
               Random* random) {
  std::vector<Box> crops;
  for (const BatchSampler& sampler : param.batch_sampler()) {
    if (sampler.use_original_image()) {
      AddCrops(sampler, objects, random, &crops);
    }
  }
  return crops.empty() ? kWholeImageBox : crops[random->Below(static_cast<int64_t>(crops.size()))];
}

AnnotatedObjects ObjectsInCrop(const Box& frame, const AnnotatedObjects& objects,
                               const EmitConstraint* constraint) {
  AnnotatedObjects seen;
  for (AnnotatedObject object : objects) {
    const bool emitted = constraint == nullptr || IsEmitted(object.box, frame, *constraint);
    object.box = Clipped(RelativeTo(object.box, frame), kWholeImageBox);
    if (emitted && Area(object.box) > 0) {
      seen.push_back(object);
    }
  }
  return seen;
}

}  // namespace caffe
