#include "finetune/results.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "exchange/export/export.hpp"
#include "exchange/import/import.hpp"
#include "exchange/onnx_file.hpp"
#include "finetune/plan.hpp"
#include "framework/definition/filter.hpp"
#include "framework/layer_kinds.hpp"
#include "io/atomic_file.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

std::map<std::string, double> ScoresAt(const RecordedRun& run, int iteration) {
  std::map<std::string, double> scores;
  if (const auto first_net = run.test_outputs.find(0); first_net != run.test_outputs.end()) {
    for (const auto& [name, curve] : first_net->second) {
      if (const auto point = curve.find(iteration); point != curve.end()) {
        scores[name] = point->second;
      }
    }
  }
  return scores;
}

// The test net's data layer, as a net.
NetParameter ValidationSource() {
  NetParameter definition = ReadNet(kNetFile);
  definition.mutable_state()->set_phase(TEST);
  definition = FilterByState(std::move(definition));
  definition.mutable_layer()->DeleteSubrange(1, definition.layer_size() - 1);
  return definition;
}

Tensor FirstImageOf(const NetParameter& definition) {
  Net<float> source(definition);
  source.Forward();
  return source.tensor(definition.layer(0).top(0)).Slice(0, 0, 1).Clone();
}

Tensor OutputFor(const Tensor& image, const std::string& output, Net<float>* net) {
  net->KeepOnly({output}, Net<float>::kForwardOnly);
  net->set_tensor(net->blob_names()[net->input_blob_indices().at(0)], image);
  net->Forward();
  return net->tensor(output);
}

double ToleranceFor(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) {
    largest = std::max(largest, std::abs(value));
  }
  return 1e-3 * largest + 1e-5;
}

void RequireSameScores(const Tensor& want, const Tensor& got) {
  DOPPIO_REQUIRE(got.shape() == want.shape(), "read back, it gives {} where the net gives {}.",
                 got.shape(), want.shape());
  const std::vector<double> wanted = want.ToVector<double>();
  const std::vector<double> found = got.ToVector<double>();
  const double tolerance = ToleranceFor(wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    DOPPIO_REQUIRE(std::abs(found[i] - wanted[i]) <= tolerance,
                   "read back, it gives {:g} where the net gives {:g}.", found[i], wanted[i]);
  }
}

// Rounding decides the order of boxes whose scores tie, and which of them are kept. So it is
// enough that nine in ten have their like.
void RequireSameBoxes(const Tensor& want, const Tensor& got) {
  const std::vector<double> wanted = want.ToVector<double>();
  const std::vector<double> found = got.ToVector<double>();
  const int64_t width = want.size(want.rank() - 1);
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-3; };
  int64_t missing = 0;
  for (auto box = wanted.begin(); box != wanted.end(); box += width) {
    auto other = found.begin();
    while (found.end() - other >= width && !std::equal(box, box + width, other, is_near)) {
      other += width;
    }
    missing += found.end() - other < width ? 1 : 0;
  }
  DOPPIO_REQUIRE(10 * missing <= want.count() / width, "read back, it lacks {} of the net's boxes.",
                 missing);
}

}  // namespace

BestSnapshot BestSnapshotOf(const RecordedRun& run) {
  const std::map<int, std::string> snapshots = SurvivingSnapshots(run);
  DOPPIO_REQUIRE(!snapshots.empty(), "{}: the run has left no snapshot.", run.path);
  int chosen = snapshots.rbegin()->first;
  if (!run.best_tests.empty() && snapshots.count(run.best_tests.rbegin()->first) > 0) {
    const auto [best, value] = *run.best_tests.rbegin();
    const std::map<std::string, double> last = ScoresAt(run, chosen);
    const std::map<std::string, double> then = ScoresAt(run, best);
    const bool ties = std::all_of(then.begin(), then.end(), [&, value = value](const auto& score) {
      return score.second != value ||
             (last.count(score.first) > 0 && last.at(score.first) == value);
    });
    chosen = ties ? chosen : best;
  }
  return {snapshots.at(chosen), chosen, ScoresAt(run, chosen)};
}

void WriteCheckedOnnx() {
  Net<float> net(kDeployFile, TEST);
  net.CopyTrainedLayersFrom(kBestWeightsFile);
  AtomicFile file(kOnnxFile);
  At(kOnnxFile, [&] {
    file.Append(SerializeOnnx(ExportOnnx(&net, {})));
    const NetParameter source = ValidationSource();
    const Tensor image = FirstImageOf(source);
    const auto require_same =
        IsKind(source.layer(0), LayerKind::kBoxSource) ? RequireSameBoxes : RequireSameScores;
    const ImportOptions options = {file.temporary_path(), {{"", image.shape()}}};
    Net<float> read_back(ImportOnnx(ReadOnnx(file.temporary_path()), options));
    for (const std::string& output : ExportedBlobs(net, {})) {
      require_same(OutputFor(image, output, &net), OutputFor(image, output, &read_back));
    }
  });
  file.Commit();
}

}  // namespace caffe
