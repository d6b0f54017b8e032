// Categories of layer types, which the solver, its checks and the tools query. Kinds are attached
// to the type's name, so they also apply to a user's class that replaces a built-in one.
#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// A type may be of several kinds, or of none.
enum class LayerKind {
  // Where data enters and leaves a net.
  kInput,            // The tops are the net's inputs, which the caller fills.
  kMemorySource,     // Takes batches from the caller's arrays, and cannot rewind.
  kSource,           // Reads records from files.
  kImageSource,      // A source that reads images, and prepares them by its transform_param.
  kDatumSource,      // An image source that reads a database of Datums.
  kImageListSource,  // An image source that reads a list or a folder of image files.
  kBoxSource,        // An image source whose second top lists the objects of the batch.
  kFileWriter,       // Has no tops, and writes its bottoms to a file.
  kDiscard,          // Has no tops, and only keeps its bottoms from being outputs.

  // Losses and metrics.
  kLoss,                  // Includes any type with "Loss" in its name, by Caffe's convention.
  kClassificationMetric,  // Its top is the fraction of items that are classified correctly.
  kDetectionMetric,       // Its top lists true and false detections, for the average precision.
  kReadsClassLabels,      // The first bottom holds class scores, and the second the labels.

  // What the layer's first top holds.
  kGivesProbabilities,
  kGivesIndices,
  kGivesRegions,
  kGivesDetections,

  // What the layer does with its bottoms.
  kFanOut,            // Each top is the bottom, unchanged.
  kReshape,           // The top has the bottom's elements, in their order.
  kSelection,         // The top has the bottom's elements in any order, or the largest of them.
  kConcatenation,     // Joins the bottoms along the axis in its concat_param.
  kElementwiseMerge,  // Combines the bottoms by the operation in its eltwise_param.
  kReduction,         // Pools or sums elements, and has no weights.
  kFullyConnected,    // Has weights for each input element, so the input size is fixed.
  kRecurrent,         // Carries a state from one batch to the next.
  // The layer processes each item of the batch (axis 0) independently, and draws no random numbers.
  // Note that a negative `axis` option may refer to axis 0. Set the layer's phase before asking.
  kPerItem,

  // The layer's weights and gradient.
  kGathersStatistics,  // Training updates moving averages in its non-learnable weights.
  kQuantizable,        // The first weight has one filter per output, and may be int8.
  kInexactGradient,    // As in Caffe, the gradient differs slightly from the true one.
  // As in the Caffe fork that the layer comes from, Backward gives an update direction that is not
  // the true gradient:
  kSurrogateWeightGradient,  // for its weights,
  kSurrogateGradient,        // or for its bottoms too.
};

// Whether `layer`, with its options, is of this kind.
bool IsKind(const LayerParameter& layer, LayerKind kind);
// Whether every layer of this type is of this kind, whatever its options.
bool IsKind(const std::string& type, LayerKind kind);

// Kinds are declared while a program or a plugin loads, and only read afterwards. With no
// condition, every layer of the type is of the kind. Returns true, to initialise a constant.
using KindCondition = bool (*)(const LayerParameter& layer);
bool DeclareKind(const std::string& type, LayerKind kind, KindCondition condition = nullptr);

}  // namespace caffe

// Use next to DOPPIO_LAYER, for a kind that depends on the options. `condition` is an expression of
// the LayerParameter `layer`.
#define DOPPIO_KIND_IF(type, kind, condition)       \
  const bool k##type##kind##Declared = DeclareKind( \
      #type, LayerKind::kind, [](const LayerParameter& layer) -> bool { return (condition); })
