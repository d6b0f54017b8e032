// What `doppio time` measured, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "tools/json.hpp"
#include "tools/nets/timing.hpp"

namespace caffe {

struct Benchmark {
  PassTimes times;
  bool has_backward = false;
  // Whole training steps, where the update was timed too.
  std::vector<double> with_update = {};
};

// A table of the steps, then Caffe's lines.
void PrintBenchmark(const Benchmark& benchmark);

Json BenchmarkJson(const Benchmark& benchmark);

// The last pass in Chrome's Trace Event Format, which Perfetto opens.
Json TraceJson(const Benchmark& benchmark);

}  // namespace caffe
