// Upgrading old net and solver formats to the current one, with the same results as Caffe. Each
// step keeps `source_location`, and does not change what is already current.
#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// Every stage below, in their order.
void UpgradeNet(NetParameter* net);
// `solver_type`, and the nets that are written inside the solver.
void UpgradeSolver(SolverParameter* solver);

// From the format of 2013 (`layers { layer { ... } }`) to that of 2014 (`layers { ... }`). The
// functions that return a bool warn, and return false, if they dropped an option that the layer's
// type does not have.
bool NetNeedsV0ToV1Upgrade(const NetParameter& net);
bool UpgradeV0Layers(NetParameter* net);
// The first half of UpgradeV0Layers: a "padding" layer becomes the `pad` of those that read it.
void FoldV0PaddingLayers(NetParameter* net);
bool UpgradeV0LayerParameter(const V1LayerParameter& old, V1LayerParameter* layer);
V1LayerParameter::LayerType UpgradeV0LayerType(const std::string& type);

// Moves `scale`, `mean_file`, `crop_size` and `mirror` from the options of data `layers` to their
// `transform_param`. In a `layer`, Caffe ignores them, so there they stay.
bool NetNeedsDataUpgrade(const NetParameter& net);
void UpgradeNetDataTransformation(NetParameter* net);

// From `layers` to `layer`.
bool NetNeedsV1ToV2Upgrade(const NetParameter& net);
void UpgradeV1Layers(NetParameter* net);
LayerParameter UpgradeV1Layer(const V1LayerParameter& old);
const char* UpgradeV1LayerType(V1LayerParameter::LayerType type);

// From `input` with `input_shape` or `input_dim` to a first layer named "input". An `input` with
// no shape at all, as old files of weights have, is dropped.
bool NetNeedsInputUpgrade(const NetParameter& net);
void UpgradeNetInput(NetParameter* net);

// A BatchNorm layer with three `param`s gets 0 for all their multipliers.
bool NetNeedsBatchNormUpgrade(const NetParameter& net);
void UpgradeNetBatchNorm(NetParameter* net);

// Rewrites options whose meaning in one fork differs from that in Caffe or another fork: a
// Reshape's `pixelshuffler`, darknet's pooling that keeps the size, MobileNet-YOLO's scale of an
// Upsample, and the face forks' Normalize.
void UpgradeForkMeanings(NetParameter* net);

// From `solver_type` to `type`. Returns whether there was one.
bool SolverNeedsTypeUpgrade(const SolverParameter& solver);
bool UpgradeSolverType(SolverParameter* solver);

}  // namespace caffe
