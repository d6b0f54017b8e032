#include <algorithm>
#include <cmath>
#include <numeric>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/net.hpp"
#include "io/npz.hpp"
#include "tools/class_names.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/input_files.hpp"
#include "tools/net_flags.hpp"
#include "tools/weight_files.hpp"

DEFINE_string(input, "",
              "BLOB=FILE[,BLOB=FILE...], of .npy arrays or pictures; FILE for one input");
DEFINE_string(output, "", "An .npz file for the results, which are otherwise summarised");
DEFINE_string(blobs, "", "The blobs to report, with commas (default: the net's outputs)");
DEFINE_int32(top_k, 5, "How many classes to show for each item");

namespace caffe {
namespace {

// Of an array. Pictures are all shown, since each was asked for by name.
constexpr int64_t kShownItems = 10;

void PrintTopClasses(const vector<float>& scores, const ClassNames& names) {
  vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](int index) {
    return std::isnan(scores[index]) ? -INFINITY : scores[index];
  };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return rank(a) > rank(b); });
  order.resize(std::min<size_t>(order.size(), FLAGS_top_k));
  for (const int index : order) {
    fmt::print("  {:8.4f}  {}\n", scores[index], names[index]);
  }
}

void PrintClassification(const Tensor& scores, const vector<string>& pictures,
                         const ClassNames& names) {
  const int64_t items = scores.size(0);
  const bool named = static_cast<int64_t>(pictures.size()) == items;
  const int64_t shown = named ? items : std::min(items, kShownItems);
  LOG_IF(WARNING, names.size() > 0 && static_cast<int64_t>(names.size()) != scores.size(1))
      << "--labels has " << names.size() << " names for " << scores.size(1) << " classes";
  for (int64_t item = 0; item < shown; ++item) {
    fmt::print("  {}\n", named ? pictures[item] : fmt::format("item {}", item));
    PrintTopClasses(scores.Slice(0, item, 1).ToVector<float>(), names);
  }
  if (shown < items) {
    fmt::print("  and {} more, which --output=FILE.npz writes too\n", items - shown);
  }
}

void PrintOutput(const string& name, const Tensor& value, const vector<string>& pictures,
                 const ClassNames& names) {
  const vector<float> values = value.ToVector<float>();
  if (values.size() <= 1) {
    fmt::print("{} = {:g}\n", name, fmt::join(values, ""));
    return;
  }
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  fmt::print("{}: {}, from {:.4g} to {:.4g}, mean {:.4g}\n", name, value.shape(), *low, *high,
             std::accumulate(values.begin(), values.end(), 0.0) / values.size());
  if (value.rank() >= 2 && value.size(1) > 1 && value.shape().count(2) == 1) {
    PrintClassification(value, pictures, names);
  }
}

vector<string> WantedBlobs(const Net<float>& net) {
  vector<string> names = SplitList(FLAGS_blobs);
  if (names.empty()) {
    for (const int id : net.output_blob_indices()) {
      names.push_back(net.blob_names()[id]);
    }
  }
  return names;
}

void RunPredict(const Operands& files) {
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_top_k > 0, "--top_k is {}, but must be at least 1.", FLAGS_top_k);
  const ClassNames names;
  NetParameter definition = ReadModel(TEST);
  vector<string> entries = SplitList(FLAGS_input);
  entries.insert(entries.end(), files.begin(), files.end());
  const map<string, FileInput> inputs = ReadInputFiles(entries, &definition);

  Net<float> net(definition);
  const vector<string> wanted = WantedBlobs(net);
  net.KeepOnly(wanted, Net<float>::kForwardOnly);
  LoadNamedWeights(FLAGS_weights, FLAGS_weights.empty() ? FreshLayers::kWarn : FreshLayers::kRefuse,
                   &net);
  vector<string> pictures;
  for (const auto& [name, input] : inputs) {
    net.blob(name).set_data(input.value);
    pictures.insert(pictures.end(), input.pictures.begin(), input.pictures.end());
  }
  net.Forward();

  map<string, Tensor> outputs;
  for (const string& name : wanted) {
    outputs[name] = net.blob(name).data_tensor();
    if (FLAGS_output.empty()) {
      PrintOutput(name, outputs[name], pictures, names);
    }
  }
  if (!FLAGS_output.empty()) {
    WriteNpz(FLAGS_output, outputs);
    fmt::print("Wrote {} to {}\n", fmt::join(wanted, ", "), FLAGS_output);
  }
}

const CommandRegistration kPredictCommand({
    "predict",
    "Run a net on arrays or pictures",
    "--model=NET [FILE...]",
    {"model", "weights", "input", "output", "blobs", "mean", "scale", "labels", "top_k",
     "allow_fresh", "phase", "stage", "level", "seed", "threads", "gpu"},
    "--model=deploy.prototxt --weights=net.caffemodel --input=data=x.npy --output=y.npz",
    RunPredict,
});

}  // namespace
}  // namespace caffe
