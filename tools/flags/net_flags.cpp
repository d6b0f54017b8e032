#include "tools/flags/net_flags.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <glog/logging.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "framework/caffe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/definition/stand_ins.hpp"
#include "framework/net/support.hpp"
#include "framework/net/weight_files.hpp"
#include "io/prototxt.hpp"
#include "models/finetuned_folder.hpp"
#include "models/hub.hpp"
#include "models/pretrained.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/file_roles.hpp"
#include "tools/flags/gpu_flag.hpp"
#include "tools/nets/data_shapes.hpp"

DEFINE_string(model, "",
              "The net: a prototxt, an .onnx file, or a folder from finetune or huggingface.co");
DEFINE_string(weights, "", "Trained weights; several files with commas, of which the last wins");
DEFINE_int32(iterations, 50, "How many batches to run");
DEFINE_int64(seed, -1, "Fixes every random number, so that a run repeats bit for bit");
DEFINE_bool(json, false, "Print one JSON object, for programs to read");
DEFINE_string(phase, "", "TRAIN or TEST (default: TEST)");
DEFINE_string(stage, "", "The stages that choose the net's layers, with commas");
DEFINE_int32(level, 0, "The level that chooses the net's layers");
DEFINE_bool(fcn_crop, false, "Line up the bottoms of each Crop with no crop_param, as HED needs");
DEFINE_string(precision, "",
              "What products multiply in, in place of the net's own: FLOAT32, BF16 or TF32");
DEFINE_int32(threads, 0, "How many threads compute (default: OMP_NUM_THREADS, or every core)");

namespace caffe {
namespace {

constexpr int kMostThreads = 1024;

Phase ParsePhase(const std::string& name) {
  const bool train = strcasecmp(name.c_str(), "TRAIN") == 0;
  DOPPIO_REQUIRE(train || strcasecmp(name.c_str(), "TEST") == 0,
                 "--phase takes TRAIN or TEST, not \"{}\".", name);
  return train ? TRAIN : TEST;
}

Precision ParsePrecision(const std::string& name) {
  for (const Precision precision : {FLOAT32, BF16, TF32}) {
    if (strcasecmp(name.c_str(), Precision_Name(precision).c_str()) == 0) {
      return precision;
    }
  }
  Fail(
      "--precision takes FLOAT32, BF16 or TF32, not \"{}\". For int8, give --weights a file from "
      "`doppio quantize`.",
      name);
}

}  // namespace

void ApplyRunFlags(bool on_several_gpus) {
  const std::vector<int> gpus = ChosenGpus();
  DOPPIO_REQUIRE(gpus.size() <= 1 || on_several_gpus,
                 "only `train` runs on several GPUs. Give --gpu one number.");
  if (!gpus.empty()) {
    UseGpu(gpus[0]);
  }
  DOPPIO_REQUIRE(FLAGS_threads >= 0 && FLAGS_threads <= kMostThreads,
                 "--threads takes 1 to {}, not {}.", kMostThreads, FLAGS_threads);
  if (FLAGS_threads > 0) {
    SetThreadCount(FLAGS_threads);
  }
  if (FLAGS_seed >= 0) {
    Caffe::set_random_seed(FLAGS_seed);
  }
}

void ApplyStateFlags(NetState* state) {
  if (FlagIsGiven("level")) {
    state->set_level(FLAGS_level);
  }
  for (const std::string& stage : SplitList(FLAGS_stage)) {
    state->add_stage(stage);
  }
}

void CheckStages(const NetParameter& net) {
  const std::vector<std::string> known = StagesNamedIn(net);
  for (const std::string& stage : SplitList(FLAGS_stage)) {
    if (std::count(known.begin(), known.end(), stage) > 0) {
      continue;
    }
    const std::string slip = DidYouMean(stage, known, NameSimilarity::kOneTypo);
    DOPPIO_REQUIRE(slip.empty(), "no rule of the net names the stage \"{}\".{}", stage, slip);
    std::string advice = DidYouMean(stage, known);
    if (advice.empty() && !known.empty()) {
      advice = fmt::format(" Its stages are \"{}\".", fmt::join(known, "\", \""));
    }
    LOG(WARNING) << "No rule of the net names the stage \"" << stage << "\"." << advice;
  }
}

void OpenFinetunedFolder(FolderNet net) {
  if (const auto folder = AsFinetunedFolder(FLAGS_model, FLAGS_weights)) {
    FLAGS_model = net == FolderNet::kDeploy ? folder->deploy_net : folder->training_net;
    FLAGS_weights = folder->weights;
  }
}

bool IsHubModel() {
  std::error_code ignored;
  return std::filesystem::is_directory(FLAGS_model, ignored) || IsHubName(FLAGS_model);
}

NetParameter ReadModel(Phase default_phase, void (*adapt)(NetParameter*),
                       const GivenShapes& given) {
  const Phase phase = FLAGS_phase.empty() ? default_phase : ParsePhase(FLAGS_phase);
  OpenFinetunedFolder(FolderNet::kDeploy);
  RequireRole(FLAGS_model, FileRole::kNet);
  std::vector<std::string> problems;
  NetParameter net = IsHubModel() ? ReadPretrained(FLAGS_model)->Whole()
                     : IsOnnxFile(FLAGS_model)
                         ? ReadOnnxFor(given ? given : ShapesOfFlag, FLAGS_model)
                         : ReadNet(FLAGS_model, &problems);
  DOPPIO_REQUIRE(net.layer_size() > 0, "{}",
                 problems.empty() ? FLAGS_model + ": the net has no layers." : problems[0]);
  net.mutable_state()->set_phase(phase);
  ApplyStateFlags(net.mutable_state());
  CheckStages(net);
  if (FlagIsGiven("precision")) {
    net.set_precision(ParsePrecision(FLAGS_precision));
  }
  if (FlagIsGiven("fcn_crop")) {
    net.set_fcn_crop(FLAGS_fcn_crop);
  }
  if (adapt != nullptr) {
    net = FilterByState(std::move(net));
    try {
      adapt(&net);
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  // Otherwise building the net finds the same.
  if (!problems.empty()) {
    const std::string last = problems.back();
    for (const std::string& part :
         UnsupportedParts<float>(WithBuiltInReplacements(FilterByState(net)))) {
      if (last.rfind(part, 0) != 0) {  // `adapt` may have failed to replace that layer.
        problems.push_back(part);
      }
    }
  }
  RequireNoProblems(problems);
  FitBatchNormsToWeights(SplitWeightFiles(FLAGS_weights), &net);
  return net;
}

}  // namespace caffe
