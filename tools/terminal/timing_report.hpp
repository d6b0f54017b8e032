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
  // The times of whole steps, measured separately without timing each kernel: forward passes, or
  // else training steps with their update.
  std::vector<double> whole_steps = {};
};

// A table of the steps, then Caffe's lines.
void PrintBenchmark(const Benchmark& benchmark);

Json BenchmarkJson(const Benchmark& benchmark);

// The last pass in Chrome's Trace Event Format, which Perfetto opens.
Json TraceJson(const Benchmark& benchmark);

}  // namespace caffe
