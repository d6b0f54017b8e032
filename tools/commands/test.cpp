#include <optional>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net.hpp"
#include "models/finetuned_folder.hpp"
#include "solvers/bad_record.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/epochs.hpp"
#include "solvers/testing/outputs.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/class_names.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/terminal/results.hpp"

DEFINE_string(ap_version, "Integral",
              "How a detector's average precision is taken: 11point, MaxIntegral or Integral");
DEFINE_bool(each_once, false,
            "Read each record once, in place of --iterations (default for a finetune folder)");

namespace caffe {
namespace {

void LogBatch(const Net<float>& net, int batch) {
  for (const OutputValue& output : OutputValuesOf(net)) {
    LOG(INFO) << "Batch " << batch << ", " << ForTerminal(output.name) << " = " << output.value;
  }
}

void RunTest(const Operands&) {
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_iterations > 0, "--iterations is {}, but must be at least 1.",
                 FLAGS_iterations);
  const bool is_folder = AsFinetunedFolder(FLAGS_model, FLAGS_weights).has_value();
  OpenFinetunedFolder(FolderNet::kTraining);  // Its deploy net has no data to test on.
  Net<float> net(ReadModel(TEST));
  LoadNamedWeights(FLAGS_weights, UntrainedLayers::kRefuse, &net);
  if (!net.class_names().empty()) {
    checks::RequireSameLabelsAsWeights(StoredClassNames(), checks::ViewOf(net));
  }
  net.KeepOnlyOutputs(Net<float>::kForwardOnly);

  std::optional<FullTestPass> pass;
  if (FLAGS_each_once || (is_folder && !FlagIsGiven("iterations") && !FlagIsGiven("each_once"))) {
    DOPPIO_REQUIRE(!FlagIsGiven("iterations"), "give --each_once or --iterations, not both.");
    pass = At("--each_once", [&] { return FullTestPass(net); });
  }
  const int batches = pass ? pass->batches() : FLAGS_iterations;
  checks::Check(checks::TestJob(net, batches), checks::kTestCommand);
  LOG_IF(INFO, LogsCaffeLines()) << "Running for " << batches << " iterations.";
  SolverParameter options;
  options.set_ap_version(FLAGS_ap_version);
  OutputMeans outputs(options);
  double loss = 0;
  double shares = 0;
  ProgressBar bar("Testing", batches);
  for (int batch = 0; batch < batches; ++batch) {
    const double share = pass ? pass->ShareOf(batch) : 1;
    loss += share * (pass && share < 1 ? pass->ForwardRemainder(&net) : ForwardNamingRecords(&net));
    shares += share;
    outputs.Add(net, share);
    if (LogsCaffeLines()) {
      LogBatch(net, batch);
    } else {
      bar.Update(batch + 1);
    }
  }
  bar.Clear();

  LOG_IF(INFO, LogsCaffeLines()) << "Loss: " << loss / shares;
  for (const OutputValue& mean : outputs.Means()) {
    PrintAndLog(fmt::format("{} = {:g}", mean.name, mean.value), LossContributionText(mean));
  }
}

const CommandRegistration kTestCommand({
    "test",
    "Score a trained net on its data",
    "--model=NET",
    {"model", "weights", "iterations", "each_once", "ap_version", "allow_fresh", "fcn_crop",
     "stage", "level", "seed", "precision", "threads", "gpu"},
    "--model=lenet.prototxt --weights=lenet_iter_5000.caffemodel --iterations=100",
    RunTest,
});

}  // namespace
}  // namespace caffe
