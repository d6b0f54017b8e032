#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/net.hpp"
#include "tools/command.hpp"
#include "tools/net_flags.hpp"
#include "tools/progress_bar.hpp"
#include "tools/results.hpp"
#include "tools/weight_files.hpp"

namespace caffe {
namespace {

// One element of one output, summed over the batches.
struct OutputSum {
  int blob;
  double sum = 0;
};

void AddBatch(const Net<float>& net, int batch, vector<OutputSum>* sums) {
  size_t index = 0;
  for (const int blob : net.output_blob_indices()) {
    const string& name = net.blob_names()[blob];
    for (const double value : net.blobs()[blob]->data_tensor().ToVector<double>()) {
      if (batch == 0) {
        sums->push_back({blob});
      }
      DOPPIO_REQUIRE(index < sums->size() && (*sums)[index].blob == blob,
                     "the outputs change size in batch {}, so they have no mean.", batch);
      (*sums)[index++].sum += value;
      LOG_IF(INFO, LogsCaffeLines()) << "Batch " << batch << ", " << name << " = " << value;
    }
  }
}

void RunTest(const Operands&) {
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_iterations > 0, "--iterations is {}, but must be at least 1.",
                 FLAGS_iterations);
  Net<float> net(ReadModel(TEST));
  LoadNamedWeights(FLAGS_weights, FreshLayers::kRefuse, &net);
  net.KeepOnlyOutputs(Net<float>::kForwardOnly);
  LOG_IF(WARNING, net.num_inputs() > 0)
      << "The net's Input layers hold zeros. `doppio predict` runs a net on your own data.";

  LOG_IF(INFO, LogsCaffeLines()) << "Running for " << FLAGS_iterations << " iterations.";
  vector<OutputSum> sums;
  double loss = 0;
  ProgressBar bar("Testing", FLAGS_iterations);
  for (int batch = 0; batch < FLAGS_iterations; ++batch) {
    loss += net.ForwardFrom(0);
    AddBatch(net, batch, &sums);
    if (!LogsCaffeLines()) {
      bar.Update(batch + 1);
    }
  }
  bar.Clear();

  LOG_IF(INFO, LogsCaffeLines()) << "Loss: " << loss / FLAGS_iterations;
  for (const auto& [blob, sum] : sums) {
    const double mean = sum / FLAGS_iterations;
    const float weight = net.blob_loss_weights()[blob];
    PrintAndLog(fmt::format("{} = {:g}", net.blob_names()[blob], mean),
                weight == 0 ? "" : fmt::format(" (* {:g} = {:g} loss)", weight, weight * mean));
  }
}

const CommandRegistration kTestCommand({
    "test",
    "Score a trained net on its data",
    "--model=NET",
    {"model", "weights", "iterations", "allow_fresh", "stage", "level", "seed", "threads", "gpu"},
    "--model=lenet.prototxt --weights=lenet_iter_5000.caffemodel --iterations=100",
    RunTest,
});

}  // namespace
}  // namespace caffe
