// Reading LMDB's data file, in its 64-bit little-endian layout. The LMDB library does not check the
// offsets in it, so a damaged file would crash the process. Here each offset is checked.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace caffe::db {

constexpr uint32_t kLmdbMagic = 0xBEEFC0DE;

struct LmdbTree {
  uint64_t root = 0;
  bool compares_from_end = false;
  int64_t entries = 0;  // Unchecked.
};

// The database as one transaction left it.
struct LmdbVersion {
  uint64_t transaction = 0;
  uint64_t last_page = 0;
  LmdbTree free_pages;
  LmdbTree records;
};

// The data.mdb of the folder `source`, mapped at its present size. Every Error names the folder.
class LmdbFile {
 public:
  // Throws unless the library can safely open it.
  explicit LmdbFile(std::string source);

  // The latest committed version. Its pages may lie beyond the mapped range.
  LmdbVersion Newest() const;
  // Throws if pages of that version are missing from the file's end.
  void RequireWhole(const LmdbVersion& version) const;

  std::string_view Bytes(uint64_t offset, uint64_t size) const;
  template <typename Number>
  Number Read(uint64_t offset) const {
    Number number = 0;
    std::memcpy(&number, Bytes(offset, sizeof(number)).data(), sizeof(number));
    return number;
  }
  uint64_t PageOffset(uint64_t page) const;
  void Require(bool intact) const;

 private:
  // The file describes the last two transactions, in slots 0 and 1.
  LmdbVersion Version(int slot) const;
  uint64_t CountFreePages(const LmdbVersion& version, uint64_t first) const;

  std::string source_;
  std::shared_ptr<void> map_;
  std::string_view bytes_;
  uint64_t page_size_ = 0;
};

// A cursor over the records of a tree, initially past the end. The file must outlive it.
class LmdbWalk {
 public:
  LmdbWalk(const LmdbFile& file, LmdbTree tree) : file_(file), tree_(tree) {}

  // Goes to the first record whose key is not before `key`.
  void Seek(std::string_view key);
  void Next();
  bool valid() const { return !key_.empty(); }  // LMDB has no empty keys.
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  struct Step {
    uint64_t page;  // Its offset.
    int node;
  };

  void Descend(uint64_t page, std::string_view key);
  // Moves on if the position is past the end of its page, then reads the current record.
  void Settle();

  bool Before(std::string_view a, std::string_view b) const;
  bool IsBranch(uint64_t page) const;
  int NodeCount(uint64_t page) const;
  uint64_t NodeAt(Step step) const;
  std::string_view KeyOf(uint64_t node) const;
  std::string_view ValueOf(uint64_t node) const;
  uint64_t ChildOf(uint64_t node) const;

  const LmdbFile& file_;
  LmdbTree tree_;
  std::vector<Step> path_;  // From the root.
  std::string_view key_ = "";
  std::string_view value_ = "";
};

}  // namespace caffe::db
