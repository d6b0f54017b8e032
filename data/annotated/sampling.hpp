// Sampling a random training crop, and mapping the image's objects into it.
#pragma once

#include "base/random.hpp"
#include "data/annotated/objects.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Throws on options out of range.
void CheckSamplers(const AnnotatedDataParameter& param);

// One of the crops that the samplers find; or the whole image, if they find none.
Box SampleCrop(const AnnotatedDataParameter& param, const AnnotatedObjects& objects,
               Random* random);

// The objects visible in `frame`, clipped and normalised to it. `constraint` may be null.
AnnotatedObjects ObjectsInCrop(const Box& frame, const AnnotatedObjects& objects,
                               const EmitConstraint* constraint);

}  // namespace caffe
