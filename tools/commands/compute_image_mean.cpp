#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "data/database_source.hpp"
#include "io/arrays/npy.hpp"
#include "io/atomic_file.hpp"
#include "io/databases/database.hpp"
#include "io/input_guard.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "tools/command.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/terminal/progress_bar.hpp"

namespace caffe {
namespace {

std::vector<Record> NextRecords(const std::string& path, db::Cursor* cursor, size_t most) {
  std::vector<Record> records;
  for (; cursor->valid() && records.size() < most; cursor->Next()) {
    records.push_back(RecordAt(cursor, path, ColorMode::kUnchanged));
  }
  return records;
}

Tensor StoredImageTensor(const Record& record) { return At(record.place, record.decode)[0]; }

void AddToSum(const Record& record, const Shape& shape, std::vector<double>* sum) {
  const Tensor image = StoredImageTensor(record);
  DOPPIO_REQUIRE(image.shape() == shape,
                 "{}: it is {}, but the first is {}. Resize the images, or use mean_value.",
                 record.place, image.shape(), shape);
  const std::vector<double> values = image.ToVector<double>();
  for (size_t i = 0; i < values.size(); ++i) {
    (*sum)[i] += values[i];
  }
}

BlobProto MeanImage(const std::string& path) {
  const std::unique_ptr<db::DB> database(db::GetDB(db::BackendOf(path)));
  database->Open(path, db::READ);
  const std::unique_ptr<db::Cursor> cursor(database->NewCursor());
  DOPPIO_REQUIRE(cursor->valid(), "{}: the database is empty.", path);
  const Shape shape = StoredImageTensor(NextRecords(path, cursor.get(), 1)[0]).shape();
  cursor->SeekToFirst();

  const int threads = ThreadCount();
  std::vector<std::vector<double>> sums(threads, std::vector<double>(shape.count()));
  int64_t count = 0;
  for (ProgressBar progress("Averaging", 0); cursor->valid(); progress.Update(count)) {
    const std::vector<Record> records = NextRecords(path, cursor.get(), 64 * threads);
    ParallelParts(threads, records.size(), [&](int part, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        AddToSum(records[i], shape, &sums[part]);
      }
    });
    count += records.size();
  }

  BlobProto mean;
  mean.set_num(1);
  mean.set_channels(shape[0]);
  mean.set_height(shape[1]);
  mean.set_width(shape[2]);
  for (int64_t i = 0; i < shape.count(); ++i) {
    double total = 0;
    for (const std::vector<double>& sum : sums) {
      total += sum[i];
    }
    mean.add_data(total / count);
  }
  return mean;
}

void ComputeImageMean(const Operands& operands) {
  InputGuard::NoteRead(operands[0]);
  std::string format;
  if (operands.size() > 1) {
    format = OutputFormat(operands[1], {".binaryproto", ".npy", ".pb"});
    RequireWritable(operands[1]);
  }
  const BlobProto mean = MeanImage(operands[0]);
  if (format == ".npy") {
    WriteNpy(operands[1], DataOf(mean).Reshape({mean.channels(), mean.height(), mean.width()}));
  } else if (!format.empty()) {
    WriteBinaryProto(mean, operands[1]);
  }
  const int64_t plane = mean.data_size() / mean.channels();
  for (int channel = 0; channel < mean.channels(); ++channel) {
    const float* const values = mean.data().data() + channel * plane;
    fmt::print("mean_value channel [{}]: {:g}\n", channel,
               std::accumulate(values, values + plane, 0.0) / plane);
  }
}

// It takes --backend for the sake of scripts. The database itself tells which it is.
const CommandRegistration kComputeImageMeanCommand({
    "compute_image_mean",
    "Average the images of a database, for mean_file or mean_value",
    "DATABASE [OUTPUT]",
    {"backend"},
    "train_lmdb mean.binaryproto",
    ComputeImageMean,
    "tools",
});

}  // namespace
}  // namespace caffe
