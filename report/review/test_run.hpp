#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/net.hpp"
#include "io/image.hpp"
#include "report/review/input_viewer.hpp"
#include "solvers/epochs.hpp"

namespace caffe {

// An item of the test data, as the report shows it.
struct ShownItem {
  int64_t number = 0;      // Its place in the test data, from 0.
  Image image = {};        // As the net saw it. Empty if the input is not an image.
  std::string place = {};  // Its file, or its line in a list, if the source says.
  std::string file = {};   // The file that such a line names.
};

// Runs a snapshot's test net over its data. No record is counted twice.
class TestRun {
 public:
  // `definition` must be filtered by its state. With 0 `batches`, runs over all the data.
  TestRun(const NetParameter& definition, std::string weights, int batches);

  const Net<float>& net() const { return net_; }
  int batches() const { return batches_; }
  // `progress` is called after each batch, with the number of batches done.
  void set_progress(std::function<void(int)> progress) { progress_ = std::move(progress); }

  // Runs the batches; call it only once. After each batch, `take` may read `blobs`. Its argument is
  // the number of leading items in the batch that have not been seen before.
  void Run(std::vector<std::string> blobs, const std::function<void(int64_t items)>& take);
  // Item `index` of the batch that `take` is being called for.
  ShownItem Show(int64_t index);

 private:
  std::string FileAt(const std::string& place);

  Net<float> net_;
  std::string weights_;
  int source_ = -1;       // The first layer with no bottoms.
  int image_layer_ = -1;  // The first of those that gives images.
  int64_t records_ = 0;   // 0 if the data has no end.
  std::optional<FullTestPass> pass_;
  int batches_;
  std::function<void(int)> progress_ = [](int) {};

  int64_t first_item_ = 0;  // Of the current batch.
  std::optional<InputViewer> viewer_;
  std::optional<std::map<std::string, std::string>> files_by_place_;
};

}  // namespace caffe
