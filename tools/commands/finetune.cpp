#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <memory>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/folder.hpp"
#include "finetune/results.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "solvers/registry.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/launcher.hpp"
#include "tools/nets/run_examination.hpp"
#include "tools/signals.hpp"
#include "tools/terminal/results.hpp"
#include "tools/training.hpp"
#include "tools/working_folder.hpp"

DECLARE_string(output);
DECLARE_int32(batch_size);

DEFINE_string(from, "timm/resnet18.a1_in1k",
              "The model to start from: its name on huggingface.co, a folder, or a file");
DEFINE_string(task, "", "classify, segment or detect (default: what the data is laid out for)");
DEFINE_int32(size, 0, "The side of the net's input, in pixels (default: to suit the images)");
DEFINE_double(epochs, 0, "Passes over the training images (default: to suit their number)");

namespace caffe {
namespace {

void CheckFinetuneFlags() {
  constexpr int kLargestSize = 8192;
  DOPPIO_REQUIRE(!FlagIsGiven("size") || (FLAGS_size >= 16 && FLAGS_size <= kLargestSize),
                 "--size takes 16 to {}, not {}.", kLargestSize, FLAGS_size);
  DOPPIO_REQUIRE(!FlagIsGiven("epochs") || (FLAGS_epochs > 0 && FLAGS_epochs < 1e6),
                 "--epochs is {}, but must be above 0, and below a million.", FLAGS_epochs);
  DOPPIO_REQUIRE(FLAGS_batch_size > 0, "--batch_size is {}, but must be at least 1.",
                 FLAGS_batch_size);
  DOPPIO_REQUIRE(LaunchedRanks() <= 1,
                 "finetune runs as one process. Under MPI, give its solver to `doppio train`.");
  SolverParameter settings;
  ApplySetFlags(kSolverFile, &settings);
  DOPPIO_REQUIRE(!settings.has_snapshot_prefix(),
                 "finetune keeps its snapshots in --output, so it takes no snapshot_prefix.");
}

void RequireOutputOutside(const std::string& data) {
  const std::filesystem::path way = std::filesystem::relative(
      std::filesystem::absolute(FLAGS_output), std::filesystem::absolute(data));
  DOPPIO_REQUIRE(way.empty() || *way.begin() == "..",
                 "{} is inside {}, where it would count as a class. Give --output a folder beside "
                 "that.",
                 FLAGS_output, data);
}

void WritePlan(const std::string& data) {
  const TaskKind& kind = KindOfTask(data, FLAGS_task);
  if (kind.reads_every_folder) {
    RequireOutputOutside(data);
  }
  const std::unique_ptr<Task> task = kind.read(data);
  const std::unique_ptr<Pretrained> model = ReadPretrained(FLAGS_from, FLAGS_weights);
  const Backbone backbone = model->WithoutHead(
      FLAGS_size > 0 ? FLAGS_size : task->SizeFor(model->usual_size()), task->features());
  Recipe recipe = task->RecipeFor(backbone);
  recipe.epochs = FLAGS_epochs > 0 ? FLAGS_epochs : recipe.epochs;
  recipe.batch_size = FlagIsGiven("batch_size") ? FLAGS_batch_size : recipe.batch_size;
  Plan plan = PlanFor(*task, backbone, recipe);
  if (AsFinetunedFolder(FLAGS_from, FLAGS_weights)) {
    StartHeadFrom(model->Whole(), &plan);
  }
  if (FLAGS_seed >= 0) {
    plan.solver.set_random_seed(FLAGS_seed);
  }
  ApplySetFlags(kSolverFile, &plan.solver);
  PrepareFolder(FLAGS_output, plan);
  PrintLine("Fine-tuning {} to {} {} classes, at {} x {}: {} for training, and {} for validation",
            FLAGS_from, kind.name, task->data().class_names.size(), backbone.size, backbone.size,
            Counted(task->data().training_images, "image"), task->data().validation_images);
  constexpr size_t kMostNamesShown = 30;
  if (task->data().class_names.size() <= kMostNamesShown) {
    PrintLine("The classes: {}",
              ForTerminal(fmt::format("{}", fmt::join(task->data().class_names, ", "))));
  }
  std::fflush(stdout);
}

RecordedRun TrainInFolder() {
  SolverParameter settings = ReadSolver(kSolverFile);
  settings.set_snapshot_prefix(kRunPrefix);
  settings.set_snapshot_after_train(true);
  settings.set_write_metrics(true);
  const std::string snapshot = LatestSnapshot(settings);
  if (!snapshot.empty()) {
    settings.clear_weights();
  }
  const std::unique_ptr<Solver<float>> solver(SolverRegistry<float>::CreateSolver(settings));
  Train(snapshot, solver.get());
  RequireNoFatalSignal();
  return ReadRun(std::string(kRunPrefix) + kMetricsSuffix);
}

// The score comes first, so that no failure to write can hide it.
void WriteResults(const RecordedRun& run) {
  const BestSnapshot best = BestSnapshotOf(run);
  PrintLine("On the validation images, after {}:", Counted(best.iteration, "iteration"));
  for (const auto& [name, value] : best.scores) {
    PrintLine("{} = {:.4f}", name, value);
  }
  WriteFileAtomically(kBestWeightsFile, ReadFile(best.weights), IfExists::kKeepBackup);
  const Examination examination = {/*runs_nets=*/true, std::filesystem::absolute(kBestWeightsFile)};
  WriteFileAtomically(kReportFile, ReportPage({ExamineRun("finetune", run, examination)}));
  WriteCheckedOnnx();
}

// As a shell would need it.
std::string Typed(const std::string& path) {
  const bool plain = std::all_of(path.begin(), path.end(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 || std::strchr("/._-+:@", letter) != nullptr;
  });
  std::string quoted = "'";
  for (const char letter : path) {
    quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return plain ? path : quoted + "'";
}

void RunFinetune(const Operands& operands) {
  ApplyRunFlags();
  CheckFinetuneFlags();
  WritePlan(operands[0]);
  const WorkingFolderScope in_folder(FLAGS_output);
  const RecordedRun run = TrainInFolder();
  DOPPIO_REQUIRE(run.status != "stopped",
                 "training was stopped. Run the same command again to go on: it finds the last "
                 "snapshot itself.");
  WriteResults(run);
  PrintLine("Wrote {}, {} and {} to {}", kBestWeightsFile, kOnnxFile, kReportFile, FLAGS_output);
  PrintLine("To use the model:");
  PrintLine("  doppio predict --model={} IMAGE", Typed(FLAGS_output));
}

const CommandRegistration kFinetuneCommand({
    "finetune",
    "Train a pretrained model on your own images, masks or boxes",
    "--output=FOLDER DATA",
    {"output: The folder for the nets, the solver, the best weights, the ONNX file and the report",
     "from", "weights: The weights, if --from is a prototxt", "task", "size", "epochs",
     "batch_size: The images in a training batch (default: to suit their number)", "set", "seed",
     "threads", "gpu"},
    "pets/ --output=pet_model",
    RunFinetune,
});

}  // namespace
}  // namespace caffe
