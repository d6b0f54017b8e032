// What a layer type is for, as the solver, its checks and the tools ask. Kinds belong to the type's
// name, so they also hold for a program's own class that replaces a built-in one.
#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// A type may be of several kinds, or of none.
enum class LayerKind {
  // Where data enters and leaves a net.
  kInput,            // Its tops are the net's inputs, which the caller fills.
  kMemorySource,     // It takes batches from arrays that the caller gives it, and cannot rewind.
  kSource,           // It reads records from files.
  kImageSource,      // A source that reads images, and prepares them by its transform_param.
  kDatumSource,      // An image source that reads a database of Datums.
  kImageListSource,  // An image source that reads a list or a folder of image files.
  kBoxSource,        // An image source whose second top lists the objects of the batch.
  kFileWriter,       // It has no tops, and writes its bottoms to a file.
  kDiscard,          // It has no tops, and only keeps its bottoms from being outputs.

  // Losses and metrics.
  kLoss,                  // So is any type with "Loss" in its name, by Caffe's convention.
  kClassificationMetric,  // Its top is the share of items that are classified correctly.
  kDetectionMetric,       // Its top lists true and false detections, for the average precision.
  kReadsClassLabels,      // Its first bottom scores the classes, and its second has the true ones.

  // What its first top holds.
  kGivesProbabilities,
  kGivesIndices,
  kGivesRegions,
  kGivesDetections,

  // What it does with its bottoms.
  kFanOut,            // Each top is the bottom, unchanged.
  kReshape,           // The top has the bottom's elements, in their order.
  kSelection,         // The top has the bottom's elements in any order, or the largest of them.
  kConcatenation,     // It joins them along the axis in its concat_param.
  kElementwiseMerge,  // It combines them by the operation in its eltwise_param.
  kReduction,         // It pools or sums elements, and has no weights.
  kFullyConnected,    // It has a weight for each element of an item, so it takes one size of item.
  kRecurrent,         // It carries a state from one batch to the next.
  // It works on each item of the first axis alone, and draws no random numbers. An axis that is
  // counted from the end may be the first. Ask with the layer's phase set.
  kPerItem,

  // Its weights and its gradient.
  kGathersStatistics,  // Training keeps moving averages in those of its weights that do not learn.
  kQuantizable,        // Its first weight is a filter for each output, and may be 8-bit integers.
  kInexactGradient,    // As in Caffe, its gradient is a little off the true one.
  // As in its fork, Backward gives a direction to learn in that is not the gradient:
  kSurrogateWeightGradient,  // for its weights,
  kSurrogateGradient,        // or for its bottoms too.
};

// With the options that `layer` has.
bool IsKind(const LayerParameter& layer, LayerKind kind);
// Whatever its options.
bool IsKind(const std::string& type, LayerKind kind);

// Kinds are declared while a program or a plugin loads, and only read afterwards. With no
// condition, every layer of the type is of the kind. Returns true, to initialise a constant.
using KindCondition = bool (*)(const LayerParameter& layer);
bool DeclareKind(const std::string& type, LayerKind kind, KindCondition condition = nullptr);

}  // namespace caffe

// Beside DOPPIO_LAYER, for a kind that depends on the options. `condition` is an expression of the
// LayerParameter `layer`.
#define DOPPIO_KIND_IF(type, kind, condition)       \
  const bool k##type##kind##Declared = DeclareKind( \
      #type, LayerKind::kind, [](const LayerParameter& layer) -> bool { return (condition); })
