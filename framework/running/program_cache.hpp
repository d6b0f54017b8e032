#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace caffe {

// A cache key: everything that a compiled program depends on, as bytes.
class ProgramKey {
 public:
  template <typename Number>
  void Add(const Number* first, size_t count) {
    static_assert(std::is_scalar_v<Number>);
    bytes_.append(reinterpret_cast<const char*>(first), count * sizeof(Number));
  }
  void Add(int64_t number) { Add(&number, 1); }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// An LRU cache of programs, limited by their total number of layers. Of the programs requested only
// once it keeps just the latest, because a detector may never see that image size again.
template <typename Program>
class ProgramCache {
 public:
  explicit ProgramCache(size_t most_layers) : room_(static_cast<int64_t>(most_layers)) {}

  // Returns the cached program for `key`, or else calls `compile`.
  template <typename Compile>
  std::shared_ptr<Program> Get(const ProgramKey& key, size_t layers, const Compile& compile) {
    if (const auto found = index_.find(key.bytes()); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return entries_.front().program;
    }
    if (newcomer_.program != nullptr && newcomer_.key == key.bytes()) {
      return newcomer_.program;
    }
    if (asked_for_.size() >= kKeysRemembered) {
      asked_for_.clear();
    }
    if (asked_for_.insert(std::hash<std::string>()(key.bytes())).second) {
      newcomer_ = {key.bytes(), 0, compile()};
      return newcomer_.program;
    }
    entries_.push_front({key.bytes(), static_cast<int64_t>(layers), compile()});
    index_[entries_.front().key] = entries_.begin();
    for (room_ -= entries_.front().layers; room_ < 0 && entries_.size() > 1; entries_.pop_back()) {
      room_ += entries_.back().layers;
      index_.erase(entries_.back().key);
    }
    return entries_.front().program;
  }

 private:
  struct Entry {
    std::string key;
    int64_t layers;
    std::shared_ptr<Program> program;
  };

  static constexpr size_t kKeysRemembered = 512;

  int64_t room_;
  Entry newcomer_ = {};
  std::unordered_set<size_t> asked_for_;  // Hashes of keys.
  std::list<Entry> entries_;              // The latest first.
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace caffe
