#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/weights/binary_proto.hpp"
#include "solvers/checks/checks.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/image_flags.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/nets/model_metadata.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/nets/quantization.hpp"
#include "tools/predict/input_files.hpp"
#include "tools/terminal/results.hpp"
#include "tools/terminal/table.hpp"

DECLARE_bool(allow_fresh);
DECLARE_string(output);

DEFINE_string(skip, "", "Layers to leave in float32, with commas");

namespace caffe {
namespace {

// The batches to calibrate on: the named files, or else what the net's own data layers give.
class Samples {
 public:
  explicit Samples(const Operands& files)
      : definition_(
            WithoutWriters(FilteredWithMetadata(ReadModel(TEST, nullptr, ShapesOfArrays(files))))) {
    definition_.clear_precision();  // Both the ranges and the errors are those of float32.
    const vector<string> entries = InputEntries(definition_, files);
    if (!entries.empty() || Net<float>(definition_).num_inputs() > 0) {
      definition_ = AsDeployNet(std::move(definition_));
      files_.emplace(entries, &definition_);
    }
    DOPPIO_REQUIRE(count() > 0, "--iterations is {}, but must be at least 1.", FLAGS_iterations);
  }

  int64_t count() const { return files_ ? files_->batch_count() : FLAGS_iterations; }

  // Each gets the same batches from its data layers, and draws the same numbers.
  std::unique_ptr<Net<float>> NewNet(const string& weights) const {
    Caffe::set_random_seed(std::max<int64_t>(FLAGS_seed, 0));
    auto net = std::make_unique<Net<float>>(definition_);
    net->KeepOnlyOutputs(Net<float>::kForwardOnly);
    checks::Check(checks::TestJob(*net, 0), checks::kOtherCommand);
    LoadNamedWeights(weights, UntrainedLayers::kRefuse, net.get());
    return net;
  }

  void Feed(int64_t batch, Net<float>* net) const {
    Caffe::set_random_seed(std::max<int64_t>(FLAGS_seed, 0) + batch);
    if (files_) {
      files_->Feed(batch, net);
    }
  }

 private:
  NetParameter definition_;
  std::optional<InputFiles> files_;
};

// How far one output moved, over all batches.
class Drift {
 public:
  void Add(const Tensor& before, const Tensor& after) {
    if (before.shape() != after.shape()) {
      ++reshaped_;
      return;
    }
    const vector<float> exact = before.ToVector<float>();
    const vector<float> rounded = after.ToVector<float>();
    for (size_t i = 0; i < exact.size(); ++i) {
      const double change = rounded[i] - exact[i];
      largest_ = std::max(largest_, std::abs(change));
      squared_changes_ += change * change;
      squares_ += double{exact[i]} * exact[i];
    }
    const bool classifies =
        before.rank() >= 2 && before.size(1) > 1 && before.shape().count(2) == 1;
    for (size_t first = 0; classifies && first < exact.size(); first += before.size(1), ++items_) {
      const auto top_class = [&](const vector<float>& scores) {
        return std::max_element(&scores[first], &scores[first] + before.size(1)) - &scores[first];
      };
      agreeing_ += top_class(exact) == top_class(rounded) ? 1 : 0;
    }
  }

  vector<string> Row(const string& name) const {
    return {name, fmt::format("{:.3g}", largest_),
            fmt::format("{:.2f}%",
                        squared_changes_ == 0 ? 0 : 100 * std::sqrt(squared_changes_ / squares_)),
            items_ > 0 ? fmt::format("{} of {}", agreeing_, items_) : "",
            reshaped_ > 0 ? fmt::format("(less {} where its shape changed)", reshaped_) : ""};
  }

 private:
  double largest_ = 0;
  double squared_changes_ = 0;
  double squares_ = 0;
  int64_t items_ = 0;
  int64_t agreeing_ = 0;
  int64_t reshaped_ = 0;
};

void WriteQuantizedWeights(const Samples& samples) {
  const auto net = samples.NewNet(FLAGS_weights);
  RequireWritable(FLAGS_output);
  Quantizer quantizer(net.get(), SplitList(FLAGS_skip));
  for (int64_t batch = 0; quantizer.needs_samples() && batch < samples.count(); ++batch) {
    samples.Feed(batch, net.get());
    quantizer.Observe(/*allow_overflow=*/FLAGS_allow_fresh);
  }
  WriteBinaryProto(quantizer.Weights(), FLAGS_output);
  PrintLine("Wrote {} ({}), with {} in int8{}.", FLAGS_output,
            ByteSize(std::filesystem::file_size(FLAGS_output)),
            Counted(quantizer.layer_count(), "layer"),
            quantizer.needs_samples() ? "" : ", and the input ranges that they trained with");
}

void PrintDrift(const Samples& samples) {
  const auto exact = samples.NewNet(FLAGS_weights);
  const auto rounded = samples.NewNet(FLAGS_output);
  vector<Drift> drifts(exact->num_outputs());
  for (int64_t batch = 0; batch < samples.count(); ++batch) {
    for (Net<float>* net : {exact.get(), rounded.get()}) {
      samples.Feed(batch, net);
      net->Forward();
    }
    for (size_t i = 0; i < drifts.size(); ++i) {
      drifts[i].Add(exact->output_blobs()[i]->data_tensor(),
                    rounded->output_blobs()[i]->data_tensor());
    }
  }
  Table table("<>>><");
  table.Add({"Output", "Largest change", "Relative RMS change", "Same top class"});
  for (size_t i = 0; i < drifts.size(); ++i) {
    const string& name = exact->blob_names()[exact->output_blob_indices()[i]];
    table.Add(drifts[i].Row(name));
  }
  fmt::print("On the same samples, against float32:\n{}", table.ToString());
}

void RunQuantize(const Operands& files) {
  ApplyRunFlags();
  OutputFormat(FLAGS_output, {".caffemodel"});
  const Samples samples(files);
  WriteQuantizedWeights(samples);
  PrintDrift(samples);
}

const CommandRegistration kQuantizeCommand({
    "quantize",
    "Make a model's weights int8, for faster inference",
    "--model=NET [--weights=FILE] --output=FILE [SAMPLE...]",
    WithImageFlags(
        {"model", "weights", "output: The .caffemodel to write", "input",
         "iterations: How many batches of the net's own data to calibrate on (default: 50)",
         "skip"},
        {"batch_size", "allow_fresh", "stage", "level", "seed", "threads"}),
    "--model=deploy.prototxt --weights=net.caffemodel --output=int8.caffemodel images/",
    RunQuantize,
});

}  // namespace
}  // namespace caffe
