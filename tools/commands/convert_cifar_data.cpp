#include <string>
#include <vector>

#include "base/check.hpp"
#include "io/file.hpp"
#include "tools/command.hpp"
#include "tools/conversion.hpp"

namespace caffe {
namespace {

// Each file is a run of records: one byte of label, then the image.
InMemoryImages ReadCifar(const std::string& folder, const std::vector<std::string>& names) {
  constexpr int64_t kRecordBytes = 1 + 3 * 32 * 32;
  std::string bytes;
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}.bin", folder, name);
    const std::string part = ReadFile(path);
    DOPPIO_REQUIRE(!part.empty() && part.size() % kRecordBytes == 0,
                   "{}: its {} bytes are not whole records of {}. Use the binary version of "
                   "CIFAR-10.",
                   path, part.size(), kRecordBytes);
    bytes += part;
  }
  const int64_t count = bytes.size() / kRecordBytes;
  const Tensor records = Tensor::Borrow(bytes.data(), {count, kRecordBytes}, ElementType::kUint8);
  return {records.Slice(1, 1, kRecordBytes - 1).Clone().Reshape({count, 3, 32, 32}),
          records.Slice(1, 0, 1).To(ElementType::kInt32).Reshape({count})};
}

void ConvertCifarData(const Operands& operands) {
  const std::string& backend = operands[2];
  const std::string train_path = fmt::format("{}/cifar10_train_{}", operands[1], backend);
  const std::string test_path = fmt::format("{}/cifar10_test_{}", operands[1], backend);
  const InMemoryImages train =
      ReadCifar(operands[0],
                {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5"});
  const InMemoryImages test = ReadCifar(operands[0], {"test_batch"});
  db::Writer train_writer(train_path, backend);
  db::Writer test_writer(test_path, backend);
  PutNumbered(&train_writer, train.labels.count(), 5,
              [&](int64_t i) { return RecordOf(train, i); });
  PutNumbered(&test_writer, test.labels.count(), 5, [&](int64_t i) { return RecordOf(test, i); });
  FinishDatabase(&train_writer, train_path, train.labels.count());
  FinishDatabase(&test_writer, test_path, test.labels.count());
}

const CommandRegistration kConvertCifarDataCommand({
    "convert_cifar_data",
    "Make training and test databases from CIFAR-10's binary files",
    "INPUT_FOLDER OUTPUT_FOLDER BACKEND",
    {},
    "cifar-10-batches-bin examples/cifar10 lmdb",
    ConvertCifarData,
    "examples/cifar10",
});

}  // namespace
}  // namespace caffe
