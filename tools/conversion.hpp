// What the commands that make databases share.
#pragma once

#include <cstdint>
#include <string>

#include <gflags/gflags.h>

#include "base/function_ref.hpp"
#include "base/tensor.hpp"
#include "io/databases/writer.hpp"

DECLARE_string(backend);

namespace caffe {

struct InMemoryImages {
  Tensor images;  // (N, C, H, W), plain, of bytes.
  Tensor labels;  // (N), plain, of int32.
};

// From a pair of IDX files, gzipped or not.
InMemoryImages ReadMnist(const std::string& images_path, const std::string& labels_path);

// The record of image `index`.
Datum RecordOf(const InMemoryImages& set, int64_t index);

// Puts record(i) for each i below `count`, with a progress bar. Its key is i, padded to `digits`.
void PutNumbered(db::Writer* writer, int64_t count, int digits, FunctionRef<Datum(int64_t)> record);

// Commits, and says what was written.
void FinishDatabase(db::Writer* writer, const std::string& path, int64_t count);

}  // namespace caffe
