// Caffe's functions on the definitions of nets and solvers, beyond those of io/text/upgrade.hpp.
// The upgrades return false if they dropped an option. The readers upgrade, and throw on failure.
#pragma once

#include <string>

#include "framework/definition/splits.hpp"
#include "io/text/upgrade.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

void ReadNetParamsFromTextFileOrDie(const std::string& param_file, NetParameter* param);
void ReadNetParamsFromBinaryFileOrDie(const std::string& param_file, NetParameter* param);
void ReadSolverParamsFromTextFileOrDie(const std::string& param_file, SolverParameter* param);

bool NetNeedsUpgrade(const NetParameter& net_param);
bool UpgradeNetAsNeeded(const std::string& param_file, NetParameter* param);
bool UpgradeSolverAsNeeded(const std::string& param_file, SolverParameter* param);

bool UpgradeV0Net(const NetParameter& v0_net_param, NetParameter* net_param);
void UpgradeV0PaddingLayers(const NetParameter& param, NetParameter* param_upgraded_pad);
bool UpgradeV1Net(const NetParameter& v1_net_param, NetParameter* net_param);
bool UpgradeV1LayerParameter(const V1LayerParameter& v1_layer_param, LayerParameter* layer_param);

// Like WithSplits, but if a layer's only loss weight moves to a Split, the layer's loss_weight list
// is cleared.
void InsertSplits(const NetParameter& param, NetParameter* param_split);
// A nonzero `loss_weight` goes to the first top.
void ConfigureSplitLayer(const std::string& layer_name, const std::string& blob_name, int blob_idx,
                         int split_count, float loss_weight, LayerParameter* split_layer_param);

}  // namespace caffe
