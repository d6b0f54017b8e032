#include "tools/command.hpp"
#include "tools/conversion.hpp"

namespace caffe {
namespace {

void ConvertMnistData(const Operands& operands) {
  const InMemoryImages set = ReadMnist(operands[0], operands[1]);
  const int64_t count = set.labels.count();
  db::Writer writer(operands[2], FLAGS_backend);
  PutNumbered(&writer, count, 8, [&](int64_t i) { return RecordOf(set, i); });
  FinishDatabase(&writer, operands[2], count);
}

const CommandRegistration kConvertMnistDataCommand({
    "convert_mnist_data",
    "Make a database from IDX files, such as MNIST's",
    "IMAGES LABELS DATABASE",
    {"backend"},
    "train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz train_lmdb",
    ConvertMnistData,
    "examples/mnist",
});

}  // namespace
}  // namespace caffe
