// Size limits for files and nets. All are well above real use; docs/limits.md explains them. A
// shape has at most kMaxBlobAxes axes (base/shape.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace caffe {

// In bytes. Other files are limited only by memory.
constexpr size_t kLargestTextFile = (size_t{2} << 30) - 1;
// Bytes read from a pipe or a device, which has no known size and may never end.
constexpr size_t kLongestStream = size_t{1} << 30;
// The largest compression ratio of a file of arrays. Deflate can reach only half of this.
constexpr size_t kMostExpansion = 2048;

// The nesting depth of a prototxt's blocks, a binary file's messages, and HDF5's groups.
constexpr int kDeepestNesting = 100;
// Pairs of braces in a prototxt.
constexpr size_t kMostBlocks = 1000000;
// In a file of weights.
constexpr size_t kMostLayers = 100000;
constexpr size_t kMostBlobsOfALayer = 1024;
// In bytes: room for some 100,000 arrays. Parsing takes many times its size in memory.
constexpr size_t kLongestSafetensorsHeader = size_t{16} << 20;

// Elements in one blob. The limit leaves room in 64 bits for byte sizes and operation counts.
constexpr int64_t kMostElements = int64_t{1} << 53;
// Pixels in one image.
constexpr int64_t kMostPixels = int64_t{1} << 30;

// The bytes that the process may use: the smallest of the machine's memory, the container's limit
// and DOPPIO_MEMORY_LIMIT. RequireMemory and the allocators enforce it.
size_t MemoryLimit();
// Overrides MemoryLimit(), for all threads.
void SetMemoryLimit(size_t bytes);

// The process's cgroup memory limit, or SIZE_MAX. /proc and /sys are looked up under `root`.
size_t ContainerMemory(const std::string& root = "");

// Throws if a file of `packed` bytes claims an `unpacked` size more than kMostExpansion times that.
void RequirePlausibleExpansion(uint64_t unpacked, uint64_t packed);

}  // namespace caffe
