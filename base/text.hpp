// Formatting for error messages and logs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace caffe {

// "512 B", "1.5 MiB".
std::string ByteSize(size_t bytes);

// "1 layer", "3 layers".
std::string Counted(size_t count, const std::string& noun);

// Escapes text from a file before it is printed or logged. Control codes, which could move the
// cursor or forge a log line, become "\x1B" and the like, except for those in `spared`.
std::string ForTerminal(const std::string& text, const std::string& spared = "");

// How similar a candidate must be to be suggested. Case and underscores are ignored.
enum class NameSimilarity {
  kSimilar,
  // One letter added, dropped or changed, or two swapped. Used for the names of fields and layers:
  // Caffe's forks have many names that resemble Caffe's but mean something else, such as ReLU6.
  kOneTypo,
};

// ` Did you mean "NAME"?` for the candidate nearest to `typed`, or nothing if none is near.
std::string DidYouMean(const std::string& typed, const std::vector<std::string>& candidates,
                       NameSimilarity likeness = NameSimilarity::kSimilar);

}  // namespace caffe
