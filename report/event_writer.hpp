// A run's metrics as TensorBoard reads them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "report/growing_file.hpp"

namespace caffe {

using TaggedValues = std::vector<std::pair<std::string, double>>;

// Writes one training session as a new event file in a folder. TensorBoard shows the folder as a
// run.
class EventWriter {
 public:
  // Makes the folder. The session supersedes what earlier ones have from `first_iteration` on.
  EventWriter(const std::string& folder, int first_iteration);

  void AddScalars(int iteration, const TaggedValues& values);
  void AddSnapshot(int iteration, const std::string& path);

 private:
  GrowingFile file_;
};

}  // namespace caffe
