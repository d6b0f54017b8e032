// The most that files and nets may ask for. All are well above real use; docs/limits.md explains
// them. A shape has at most kMaxBlobAxes axes (base/shape.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace caffe {

// In bytes. Other files are limited only by memory.
constexpr size_t kLargestTextFile = (size_t{2} << 30) - 1;
// From a pipe or a device, which tells no size and may never end.
constexpr size_t kLongestStream = size_t{1} << 30;
// Unpacked bytes for each byte of a compressed file of arrays. Deflate reaches half of it.
constexpr size_t kMostExpansion = 2048;

// Of a prototxt's blocks, a binary file's messages, and HDF5's groups.
constexpr int kDeepestNesting = 100;
// Pairs of braces in a prototxt.
constexpr size_t kMostBlocks = 1000000;
// In a file of weights.
constexpr size_t kMostLayers = 100000;
constexpr size_t kMostBlobsOfALayer = 1024;
// In bytes: room for some 100,000 arrays. Parsing takes many times its size in memory.
constexpr size_t kLongestSafetensorsHeader = size_t{16} << 20;

// Of a blob. It leaves room in 64 bits for sizes in bytes, and for counts of work.
constexpr int64_t kMostElements = int64_t{1} << 53;
// Of an image.
constexpr int64_t kMostPixels = int64_t{1} << 30;

// The bytes that the process may use: the least of the machine's memory, its container's, and
// DOPPIO_MEMORY_LIMIT. RequireMemory and the allocators hold to it.
size_t MemoryLimit();
// Replaces that, for all threads.
void SetMemoryLimit(size_t bytes);

// What the process's control groups allow it, or SIZE_MAX. /proc and /sys are under `root`.
size_t ContainerMemory(const std::string& root = "");

// Throws if the `unpacked` bytes that a file of `packed` bytes claims are beyond kMostExpansion.
void RequirePlausibleExpansion(uint64_t unpacked, uint64_t packed);

}  // namespace caffe
