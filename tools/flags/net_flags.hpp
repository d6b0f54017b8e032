// The flags that the commands which build a net share.
#pragma once

#include <string>

#include <gflags/gflags.h>

#include "proto/caffe.pb.h"
#include "tools/nets/onnx_models.hpp"

DECLARE_string(model);
DECLARE_string(weights);
DECLARE_string(stage);
DECLARE_int32(iterations);
DECLARE_int32(threads);
DECLARE_int64(seed);
DECLARE_bool(json);

namespace caffe {

// Acts on --gpu, --threads and --seed. Call it before building a net.
void ApplyRunFlags(bool on_several_gpus = false);

// Adds --stage and --level to `state`.
void ApplyStateFlags(NetState* state);

// Warns of each --stage that no include or exclude rule of `net` names, and throws if it is a
// misspelling of one that a rule does.
void CheckStages(const NetParameter& net);

// If --model is a folder that `finetune` wrote, sets it to one of the folder's nets, and --weights
// to its best weights unless that flag is given. ReadModel does this for the deploy net.
enum class FolderNet { kDeploy, kTraining };
void OpenFinetunedFolder(FolderNet net);

// Whether --model, after OpenFinetunedFolder, refers to a config.json and safetensors.
bool IsHubModel();

// The definition in --model, in the state given by --phase, --stage and --level. If it uses
// features that Doppio lacks, throws and lists them all. `adapt` may first replace some of the
// layers that the state selects; the result is then filtered by its state. An ONNX file or a hub
// model gives a net that includes its weights, and works for the `given` shapes, or else for those
// of --shape.
NetParameter ReadModel(Phase default_phase, void (*adapt)(NetParameter*) = nullptr,
                       const GivenShapes& given = nullptr);

}  // namespace caffe
