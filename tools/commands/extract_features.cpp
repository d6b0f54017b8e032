#include <charconv>
#include <deque>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net.hpp"
#include "io/databases/writer.hpp"
#include "solvers/checks/checks.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/gpu_flag.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/terminal/results.hpp"

namespace caffe {
namespace {

// A new database with one Datum of floats for each item of each batch, under Caffe's keys.
class FeatureDatabase {
 public:
  FeatureDatabase(const string& path, const string& backend) : writer_(path, backend) {}

  void AddBatch(const Blob<float>& blob) {
    Datum datum;
    datum.set_channels(blob.channels());
    datum.set_height(blob.height());
    datum.set_width(blob.width());
    const vector<float> values = blob.data_tensor().ToVector<float>();
    for (int item = 0; item < blob.num(); ++item) {
      const size_t size = values.size() / blob.num();
      const auto first = values.begin() + item * size;
      datum.mutable_float_data()->Assign(first, first + size);
      writer_.Put(fmt::format("{:010}", count_++), datum);
    }
  }

  void Commit() { writer_.Commit(); }
  int64_t count() const { return count_; }

 private:
  db::Writer writer_;
  int64_t count_ = 0;
};

int ParseBatchCount(const string& text) {
  int count = 0;
  const char* const end = text.data() + text.size();
  DOPPIO_REQUIRE(std::from_chars(text.data(), end, count).ptr == end && count > 0,
                 "BATCHES takes a whole number from 1 up, not \"{}\".", text);
  return count;
}

void RunExtractFeatures(const Operands& operands) {
  const vector<string> blobs = SplitList(operands[2]);
  const vector<string> paths = SplitList(operands[3]);
  const int batches = ParseBatchCount(operands[4]);
  DOPPIO_REQUIRE(blobs.size() == paths.size(), "{} and {} are named. Give one for each.",
                 Counted(blobs.size(), "blob"), Counted(paths.size(), "database"));
  if (operands.size() > 6 && operands[6] == "GPU") {
    UseGpu(operands.size() > 7 ? ParseGpuNumber(operands[7]) : 0);
  }
  ApplyRunFlags();
  Net<float> net(operands[1], TEST);
  checks::Check(checks::TestJob(net, 0), checks::kOtherCommand);
  LoadWeightsFor(blobs, operands[0], &net);
  net.KeepOnly(blobs, Net<float>::kForwardOnly);

  std::deque<FeatureDatabase> databases;
  for (const string& path : paths) {
    databases.emplace_back(path, operands[5]);
  }
  ProgressBar bar("Extracting", batches);
  for (int batch = 0; batch < batches; ++batch) {
    net.Forward();
    for (size_t i = 0; i < blobs.size(); ++i) {
      At(fmt::format("blob \"{}\"", blobs[i]), [&] { databases[i].AddBatch(net.blob(blobs[i])); });
    }
    bar.Update(batch + 1);
  }
  bar.Clear();
  for (size_t i = 0; i < blobs.size(); ++i) {
    databases[i].Commit();
    PrintLine("Wrote {} of {} to {}", Counted(databases[i].count(), "record"), blobs[i], paths[i]);
  }
}

const CommandRegistration kExtractFeaturesCommand({
    "extract_features",
    "Run a net on its data, and store blobs in databases",
    "WEIGHTS NET BLOB,BLOB DATABASE,DATABASE BATCHES lmdb|leveldb [CPU|GPU] [DEVICE_ID]",
    {"allow_fresh", "seed", "threads"},
    "lenet_iter_5000.caffemodel lenet.prototxt ip1 features_lmdb 100 lmdb",
    RunExtractFeatures,
    "tools",
});

}  // namespace
}  // namespace caffe
