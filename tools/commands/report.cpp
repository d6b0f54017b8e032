#include <filesystem>
#include <set>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "report/page.hpp"
#include "report/run.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/nets/run_examination.hpp"
#include "tools/terminal/results.hpp"

DECLARE_string(output);

DEFINE_bool(quick, false, "Leave out the parts that run the net: its times, and its mistakes");

namespace caffe {
namespace {

std::vector<RecordedRun> ReadNamedRuns(const Operands& names) {
  std::vector<RecordedRun> runs;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    for (const std::string& path : FindRuns(name)) {
      if (seen.insert(std::filesystem::canonical(path)).second) {
        runs.push_back(ReadRun(path));
      }
    }
  }
  return runs;
}

Examination ExaminationFromFlags(size_t runs) {
  Examination examination = {!FLAGS_quick};
  if (!FLAGS_weights.empty()) {
    DOPPIO_REQUIRE(runs == 1, "--weights is for one run, but there are {}.", runs);
    examination.weights = std::filesystem::absolute(FindFile(FLAGS_weights, ""));
  }
  if (FlagIsGiven("iterations")) {
    DOPPIO_REQUIRE(FLAGS_iterations > 0, "--iterations is {}, but must be at least 1.",
                   FLAGS_iterations);
    examination.batches = FLAGS_iterations;
  }
  return examination;
}

void WarnOfMissingParts(const RunFindings& run) {
  for (const auto& [part, trouble] : {std::pair("layers", run.net.trouble),
                                      {"drawing", run.drawing.trouble},
                                      {"time by layer", run.times.trouble},
                                      {"scores by class", run.review.trouble}}) {
    LOG_IF(WARNING, !trouble.empty())
        << ForTerminal(fmt::format("Leaving out the {} of {}: {}", part, run.name, trouble), "\n");
  }
}

void RunReport(const Operands& names) {
  ApplyRunFlags();
  const std::string output = FLAGS_output.empty() ? "report.html" : FLAGS_output;
  const bool is_named_as_a_page = OutputFormat(output, {".html", ".htm"}) == ExtensionOf(output);
  const std::vector<RecordedRun> runs = ReadNamedRuns(names);
  const std::vector<std::string> run_names = NameRuns(runs);
  const Examination examination = ExaminationFromFlags(runs.size());
  if (!FLAGS_output.empty()) {
    RequireWritable(output);  // Even with a backup, not over a run that was read.
  }
  const bool may_replace = is_named_as_a_page && !FLAGS_output.empty();
  AtomicFile page(output, may_replace ? IfExists::kReplace : IfExists::kKeepBackup);
  std::vector<RunFindings> findings;
  for (size_t i = 0; i < runs.size(); ++i) {
    WarnOfMissingParts(findings.emplace_back(ExamineRun(run_names[i], runs[i], examination)));
  }
  page.Append(ReportPage(findings));
  page.Commit();
  PrintLine("Wrote {}, of {}", output, Counted(runs.size(), "run"));
}

const CommandRegistration kReportCommand({
    "report",
    "Show how runs of training went, as one HTML page",
    "RUN [RUN...]",
    {"output: The page (default: report.html)", "labels",
     "weights: The snapshot whose mistakes to show (default: the best, or else the newest)",
     "iterations: How many batches to look for mistakes in (default: the solver's test_iter)",
     "quick", "threads"},
    "snapshots/lenet other_runs/ --output=report.html",
    RunReport,
});

}  // namespace
}  // namespace caffe
