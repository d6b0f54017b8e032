// Pieces of messages for people.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace caffe {

// "512 B", "1.5 MiB".
std::string ByteSize(size_t bytes);

// "1 layer", "3 layers".
std::string Counted(size_t count, const std::string& noun);

// For a name from a file, on its way to a terminal or a log: control codes, which could move the
// cursor or forge a line, become "\x1B" and the like. Those in `spared` stay.
std::string ForTerminal(const std::string& text, const std::string& spared = "");

// How near a candidate must be. Case and underscores never count.
enum class Likeness {
  kSimilar,
  // One letter added, dropped or changed, or two swapped. For the names of fields and layers:
  // Caffe's forks have many that resemble its own and mean something else, as ReLU6 does.
  kOneSlip,
};

// ` Did you mean "NAME"?` for the candidate nearest to `typed`, or nothing if none is near.
std::string DidYouMean(const std::string& typed, const std::vector<std::string>& candidates,
                       Likeness likeness = Likeness::kSimilar);

}  // namespace caffe
