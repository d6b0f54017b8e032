#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <numeric>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/net.hpp"
#include "framework/net_weight_files.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "tools/class_names.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/input_files.hpp"
#include "tools/net_flags.hpp"
#include "tools/output_files.hpp"
#include "tools/weight_files.hpp"

DECLARE_string(labels);

DEFINE_string(input, "",
              "BLOB=FILE[,BLOB=FILE...], of .npy arrays, pictures or folders; FILE for one input");
DEFINE_string(output, "",
              "An .npz file for the results, or .npy for one; else they are summarised");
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

std::unique_ptr<Net<float>> BuildPredictor(const NetParameter& definition) {
  auto net = std::make_unique<Net<float>>(definition);
  net->KeepOnly(WantedBlobs(*net), Net<float>::kForwardOnly);
  LoadNamedWeights(FLAGS_weights, FLAGS_weights.empty() ? FreshLayers::kWarn : FreshLayers::kRefuse,
                   net.get());
  return net;
}

// Many nets take inputs of other sizes than they declare, so an array is to blame only if the net
// works as declared, and does not once it is fitted to the array.
std::unique_ptr<Net<float>> BuildOrBlameArray(const NetParameter& fitted,
                                              const NetParameter& declared,
                                              const InputFiles& inputs) {
  try {
    return BuildPredictor(fitted);
  } catch (const Error&) {
    if (inputs.misfit().empty()) {
      throw;
    }
  }
  BuildPredictor(declared);
  Fail(
      "{} The net does not work with the array's shape: reshape or transpose it so that only the "
      "first axis differs.",
      inputs.misfit());
}

bool WritesOneArray() { return std::filesystem::path(FLAGS_output).extension() == ".npy"; }

void RequireOutputSparesInputs(const InputFiles& inputs) {
  RequireInputsSpared(FLAGS_output, {FLAGS_model, FLAGS_labels});
  RequireInputsSpared(FLAGS_output, SplitWeightFiles(FLAGS_weights));
  RequireInputsSpared(FLAGS_output, inputs.paths());
}

void RunBatch(const InputBatch& batch, Net<float>* net) {
  for (const auto& [name, value] : batch.values) {
    net->set_tensor(name, value);
  }
  net->Forward();
}

void PrintPredictions(const InputFiles& inputs, Net<float>* net) {
  const ClassNames names;
  for (int64_t i = 0; i < inputs.batch_count(); ++i) {
    const InputBatch batch = inputs.Read(i);
    RunBatch(batch, net);
    for (const string& name : WantedBlobs(*net)) {
      PrintOutput(name, net->blob(name).data_tensor(), batch.pictures, names);
    }
  }
}

// Puts the value of the blob `name`, for `count` items from `first` on, into `whole`.
void JoinBatch(const string& name, const Tensor& value, int64_t first, int64_t count, int64_t total,
               Tensor* whole) {
  DOPPIO_REQUIRE(value.rank() > 0 && value.size(0) == count,
                 "\"{}\" is {} for a batch of {}, so its batches cannot be joined. Give "
                 "--batch_size={} to run all pictures at once.",
                 name, value.shape(), count, total);
  if (first == 0) {
    *whole = Tensor::Empty(value.shape().With(0, total), value.type());
  }
  whole->Slice(0, first, count).CopyFrom(value);
}

map<string, Tensor> GatherPredictions(const InputFiles& inputs, Net<float>* net) {
  map<string, Tensor> outputs;
  int64_t done = 0;
  for (int64_t i = 0; i < inputs.batch_count(); ++i) {
    const InputBatch batch = inputs.Read(i);
    RunBatch(batch, net);
    const int64_t count = batch.pictures.size() / std::max<size_t>(batch.values.size(), 1);
    for (const string& name : WantedBlobs(*net)) {
      const Tensor value = net->tensor(name);
      if (inputs.batch_count() == 1) {
        outputs[name] = value;
      } else {
        JoinBatch(name, value, done, count, inputs.item_count(), &outputs[name]);
      }
    }
    done += count;
  }
  return outputs;
}

void WritePredictions(const InputFiles& inputs, Net<float>* net) {
  const vector<string> wanted = WantedBlobs(*net);
  DOPPIO_REQUIRE(!WritesOneArray() || wanted.size() == 1,
                 "an .npy file holds one array, but the results are \"{}\". Choose one with "
                 "--blobs, or write an .npz file.",
                 fmt::join(wanted, "\", \""));
  const map<string, Tensor> outputs = GatherPredictions(inputs, net);
  if (WritesOneArray()) {
    WriteNpy(FLAGS_output, outputs.at(wanted[0]));
  } else {
    WriteNpz(FLAGS_output, outputs);
  }
  fmt::print("Wrote {} to {}\n", fmt::join(wanted, ", "), FLAGS_output);
}

void RunPredict(const Operands& files) {
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_top_k > 0, "--top_k is {}, but must be at least 1.", FLAGS_top_k);
  const NetParameter declared = ReadModel(TEST);
  NetParameter fitted = declared;
  vector<string> entries = SplitList(FLAGS_input);
  entries.insert(entries.end(), files.begin(), files.end());
  const InputFiles inputs(entries, &fitted);
  RequireOutputSparesInputs(inputs);
  const std::unique_ptr<Net<float>> net = BuildOrBlameArray(fitted, declared, inputs);
  if (FLAGS_output.empty()) {
    PrintPredictions(inputs, net.get());
  } else {
    WritePredictions(inputs, net.get());
  }
}

const CommandRegistration kPredictCommand({
    "predict",
    "Run a net on arrays or pictures",
    "--model=NET [FILE...]",
    {"model", "weights", "input", "output", "blobs", "mean", "scale", "channel_order", "batch_size",
     "labels", "top_k", "allow_fresh", "phase", "stage", "level", "seed", "threads", "gpu"},
    "--model=deploy.prototxt --weights=net.caffemodel --input=data=x.npy --output=y.npz",
    RunPredict,
});

}  // namespace
}  // namespace caffe
