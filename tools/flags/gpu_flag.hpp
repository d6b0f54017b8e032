#pragma once

#include <string>
#include <vector>

namespace caffe {

int ParseGpuNumber(const std::string& text);

// The GPUs that --gpu names: numbers with commas, or "all". Throws unless each can be used.
std::vector<int> ChosenGpus();

// Puts this thread in GPU mode, on a GPU that the user asked for. Throws if it cannot be used.
void UseGpu(int index);

}  // namespace caffe
