// Small data sets, and ways to read them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "io/databases/writer.hpp"
#include "io/image.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {

using Values = std::vector<float>;

// Its bytes count up from 0.
inline Datum CountingDatum(int label, int channels, int height, int width) {
  Datum datum;
  datum.set_label(label);
  datum.set_channels(channels);
  datum.set_height(height);
  datum.set_width(width);
  for (int i = 0; i < channels * height * width; ++i) {
    datum.mutable_data()->push_back(static_cast<char>(i));
  }
  return datum;
}

// Labelled 0, 1, ...
inline std::vector<Datum> CountingDatums(int count) {
  std::vector<Datum> datums(count);
  for (int i = 0; i < count; ++i) {
    datums[i] = CountingDatum(i, 1, 4, 4);
  }
  return datums;
}

inline std::string ScratchDatabase(const std::string& name, const std::vector<Datum>& datums,
                                   const std::string& backend = "lmdb") {
  db::Writer writer(ScratchPath(name), backend);
  for (size_t i = 0; i < datums.size(); ++i) {
    writer.Put(fmt::format("key{:03}", i), datums[i]);
  }
  writer.Commit();
  return ScratchPath(name);
}

// A net of one layer with the tops "data" and "label", defined in the test's scratch folder.
inline std::unique_ptr<Net<float>> DataNet(const std::string& type, const std::string& options,
                                           Phase phase = TEST) {
  const std::string text =
      fmt::format("layer {{ name: 'in' type: '{}' top: 'data' top: 'label' {} }}", type, options);
  return std::make_unique<Net<float>>(ScratchFile("net.prototxt", text), phase);
}

inline Values ValuesIn(const Blob<float>& blob) { return blob.data_tensor().ToVector<float>(); }

// The values of `top` in the next batches, end to end.
inline Values NextBatches(Net<float>& net, const std::string& top, int batches = 1) {
  Values values;
  for (int i = 0; i < batches; ++i) {
    net.Forward();
    const Values batch = ValuesIn(net.blob(top));
    values.insert(values.end(), batch.begin(), batch.end());
  }
  return values;
}

inline Values Sorted(Values values) {
  std::sort(values.begin(), values.end());
  return values;
}

// As an absolute path, in quotes.
inline std::string QuotedReference(const std::string& name) {
  return "'" + std::filesystem::absolute(kReferenceData + name).string() + "'";
}

}  // namespace caffe
