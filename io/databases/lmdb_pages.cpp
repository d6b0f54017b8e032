#include "io/databases/lmdb_pages.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <lmdb.h>
#include <sys/mman.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file.hpp"

namespace caffe::db {
namespace {

// Offsets: in any page, in each of the first two pages, in the outline of a tree, and in a node.
enum { kPageFlags = 10, kEndOfNodeList = 12, kPageBody = 16 };
enum { kMagic = 16, kFreeTree = 40, kRecordTree = 88, kLastPage = 136, kTransaction = 144 };
enum { kPageSize = 0, kTreeFlags = 4, kEntries = 32, kRoot = 40 };
enum { kValueSize = 0, kNodeFlags = 4, kKeySize = 6, kKey = 8 };

constexpr uint64_t kNoPage = UINT64_MAX;
constexpr uint64_t kPageNumberMask = 0xFFFF'FFFF'FFFF;
constexpr uint16_t kBranchPage = 1;
constexpr uint16_t kValueHasOwnPages = 1;
constexpr uint16_t kKeyHasManyValues = 4;

}  // namespace

LmdbFile::LmdbFile(std::string source) : source_(std::move(source)) {
  const InputFile file(source_ + "/data.mdb");
  const size_t size = file.size();
  DOPPIO_REQUIRE(size > 0, "{}: data.mdb is empty.", source_);
  void* const map = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  DOPPIO_REQUIRE(map != MAP_FAILED, "{}: cannot map data.mdb: {}.", source_,
                 std::generic_category().message(errno));
  map_ = {map, [size](void* start) { munmap(start, size); }};
  bytes_ = {static_cast<const char*>(map), size};
  DOPPIO_REQUIRE(Read<uint32_t>(kMagic) == kLmdbMagic, "{}: data.mdb is not an LMDB file.",
                 source_);
  page_size_ = Read<uint32_t>(kFreeTree + kPageSize);
  Require(page_size_ >= 512 && page_size_ <= 1 << 16 && (page_size_ & (page_size_ - 1)) == 0);
  Require(Read<uint32_t>(page_size_ + kFreeTree + kPageSize) == page_size_);
  for (const int slot : {0, 1}) {
    Require(Version(slot).last_page >= 1 && Version(slot).last_page <= kPageNumberMask / 2);
  }
}

LmdbVersion LmdbFile::Version(int slot) const {
  const uint64_t page = slot * page_size_;
  const auto tree_at = [&](uint64_t offset) {
    return LmdbTree{Read<uint64_t>(offset + kRoot),
                    (Read<uint16_t>(offset + kTreeFlags) & (MDB_INTEGERKEY | MDB_REVERSEKEY)) != 0,
                    Read<int64_t>(offset + kEntries)};
  };
  return {Read<uint64_t>(page + kTransaction), Read<uint64_t>(page + kLastPage),
          tree_at(page + kFreeTree), tree_at(page + kRecordTree)};
}

LmdbVersion LmdbFile::Newest() const {
  return Version(Version(1).transaction > Version(0).transaction ? 1 : 0);
}

// LMDB never writes pages that one transaction both took and freed, so a whole file may lack some.
void LmdbFile::RequireWhole(const LmdbVersion& version) const {
  const uint64_t present = bytes_.size() / page_size_;
  DOPPIO_REQUIRE(present > version.last_page ||
                     CountFreePages(version, present) == version.last_page + 1 - present,
                 "{}: data.mdb is cut short: it has {} of {}.", source_, ByteSize(bytes_.size()),
                 ByteSize((version.last_page + 1) * page_size_));
}

// From page `first` on. The value of each record is a count, and then that many page numbers.
uint64_t LmdbFile::CountFreePages(const LmdbVersion& version, uint64_t first) const {
  uint64_t count = 0;
  LmdbWalk walk(*this, version.free_pages);
  for (walk.Seek(""); walk.valid(); walk.Next()) {
    const uint64_t list = walk.value().data() - bytes_.data();
    for (uint64_t i = Read<uint64_t>(list); i > 0; --i) {
      Require(i < walk.value().size() / sizeof(uint64_t));
      count += Read<uint64_t>(list + i * sizeof(uint64_t)) >= first ? 1 : 0;
    }
  }
  return count;
}

std::string_view LmdbFile::Bytes(uint64_t offset, uint64_t size) const {
  Require(offset <= bytes_.size() && size <= bytes_.size() - offset);
  return bytes_.substr(offset, size);
}

uint64_t LmdbFile::PageOffset(uint64_t page) const {
  Require(page >= 2 && page < bytes_.size() / page_size_);
  return page * page_size_;
}

void LmdbFile::Require(bool intact) const {
  DOPPIO_REQUIRE(intact, "{}: data.mdb is cut short or damaged. Copy or make it again.", source_);
}

void LmdbWalk::Seek(std::string_view key) {
  path_.clear();
  key_ = value_ = "";
  if (tree_.root != kNoPage) {
    Descend(tree_.root, key);
  }
  Settle();
}

void LmdbWalk::Next() {
  if (!valid()) {
    return;
  }
  const std::string_view previous = key_;
  key_ = value_ = "";
  ++path_.back().node;
  Settle();
  file_.Require(!valid() || Before(previous, key_));  // Or the walk might never end.
}

// In a branch, a node has the first key of its child, except that node 0 stands for any.
void LmdbWalk::Descend(uint64_t page, std::string_view key) {
  file_.Require(path_.size() < kDeepestNesting);
  const uint64_t offset = file_.PageOffset(page);
  const bool branch = IsBranch(offset);
  int low = branch ? 1 : 0;
  for (int high = key.empty() ? low : NodeCount(offset); low < high;) {
    const int middle = (low + high) / 2;
    const std::string_view found = KeyOf(NodeAt({offset, middle}));
    if (branch ? !Before(key, found) : Before(found, key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  path_.push_back({offset, branch ? low - 1 : low});
  if (branch) {
    Descend(ChildOf(NodeAt(path_.back())), key);
  }
}

void LmdbWalk::Settle() {
  while (!path_.empty() && path_.back().node >= NodeCount(path_.back().page)) {
    path_.pop_back();
    if (!path_.empty()) {
      ++path_.back().node;
    }
  }
  if (path_.empty()) {
    return;
  }
  if (IsBranch(path_.back().page)) {
    Descend(ChildOf(NodeAt(path_.back())), "");
  }
  const uint64_t node = NodeAt(path_.back());
  value_ = ValueOf(node);
  key_ = KeyOf(node);
  file_.Require(valid());
}

bool LmdbWalk::Before(std::string_view a, std::string_view b) const {
  if (!tree_.compares_from_end) {
    return a < b;
  }
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                                      std::char_traits<char>::lt);
}

bool LmdbWalk::IsBranch(uint64_t page) const {
  return (file_.Read<uint16_t>(page + kPageFlags) & kBranchPage) != 0;
}

int LmdbWalk::NodeCount(uint64_t page) const {
  const int count = (file_.Read<uint16_t>(page + kEndOfNodeList) - kPageBody) / 2;
  file_.Require(count > 0);
  return count;
}

uint64_t LmdbWalk::NodeAt(Step step) const {
  file_.Require(step.node < NodeCount(step.page));
  return step.page + file_.Read<uint16_t>(step.page + kPageBody + step.node * sizeof(uint16_t));
}

std::string_view LmdbWalk::KeyOf(uint64_t node) const {
  return file_.Bytes(node + kKey, file_.Read<uint16_t>(node + kKeySize));
}

std::string_view LmdbWalk::ValueOf(uint64_t node) const {
  const auto flags = file_.Read<uint16_t>(node + kNodeFlags);
  file_.Require((flags & kKeyHasManyValues) == 0);
  uint64_t start = node + kKey + KeyOf(node).size();
  if ((flags & kValueHasOwnPages) != 0) {
    start = file_.PageOffset(file_.Read<uint64_t>(start)) + kPageBody;
  }
  return file_.Bytes(start, file_.Read<uint32_t>(node + kValueSize));
}

uint64_t LmdbWalk::ChildOf(uint64_t node) const {
  return file_.Read<uint64_t>(node) & kPageNumberMask;
}

}  // namespace caffe::db
