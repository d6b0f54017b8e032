#include "base/random.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/conversion.hpp"

namespace caffe {
namespace {

// Two images as two channels. The label is 1 if they are of one class, and else 0.
Datum RandomPair(const InMemoryImages& set, Random random) {
  Datum pair = RecordOf(set, random.Below(set.labels.count()));
  const Datum second = RecordOf(set, random.Below(set.labels.count()));
  pair.set_channels(2);
  pair.mutable_data()->append(second.data());
  pair.set_label(pair.label() == second.label() ? 1 : 0);
  return pair;
}

void ConvertMnistSiameseData(const Operands& operands) {
  const InMemoryImages set = ReadMnist(operands[0], operands[1]);
  const int64_t count = set.labels.count();
  db::Writer writer(operands[2], FlagIsGiven("backend") ? FLAGS_backend : "leveldb");
  PutNumbered(&writer, count, 8, [&](int64_t i) { return RandomPair(set, Random(0).ForkAt(i)); });
  FinishDatabase(&writer, operands[2], count);
}

const CommandRegistration kConvertMnistSiameseDataCommand({
    "convert_mnist_siamese_data",
    "Make a database of random pairs from IDX files, by default a LevelDB",
    "IMAGES LABELS DATABASE",
    {"backend"},
    "train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz pairs_leveldb",
    ConvertMnistSiameseData,
    "examples/siamese",
});

}  // namespace
}  // namespace caffe
