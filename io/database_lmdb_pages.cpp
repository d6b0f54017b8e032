#include "io/database_lmdb_pages.hpp"

#include <fstream>
#include <set>
#include <vector>

namespace caffe::db {
namespace {

// Reads the tree of free pages, as 64-bit little-endian machines lay it out. The value of each of
// its records is a count, and then that many page numbers.
class FreeListReader {
 public:
  FreeListReader(const std::string& path, uint64_t page_size)
      : file_(path, std::ios::binary), page_size_(page_size) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
  }

  // Throws std::ios::failure where the file ends too soon.
  std::set<uint64_t> FreePages(uint64_t first, uint64_t last) {
    std::set<uint64_t> pages;
    for (const uint64_t value : ValueOffsets()) {
      for (uint64_t i = Read<uint64_t>(value); i > 0; --i) {
        const auto page = Read<uint64_t>(value + i * sizeof(uint64_t));
        if (page >= first && page <= last) {
          pages.insert(page);
        }
      }
    }
    return pages;
  }

 private:
  // Offsets in a page, in each of the first two pages, and in a node.
  enum { kPageFlags = 10, kEndOfNodeList = 12, kPageBody = 16 };
  enum { kFreeRoot = 80, kTransaction = 144 };
  enum { kNodeFlags = 4, kKeySize = 6, kKey = 8 };

  std::vector<uint64_t> ValueOffsets() {
    const bool second_is_newer =
        Read<uint64_t>(page_size_ + kTransaction) > Read<uint64_t>(kTransaction);
    std::vector<uint64_t> waiting = {
        Read<uint64_t>((second_is_newer ? page_size_ : 0) + kFreeRoot)};
    std::set<uint64_t> seen;
    std::vector<uint64_t> values;
    while (!waiting.empty()) {
      const uint64_t page = waiting.back() * page_size_;
      waiting.pop_back();
      if (!seen.insert(page).second) {
        continue;
      }
      const bool is_branch = (Read<uint16_t>(page + kPageFlags) & 1) != 0;
      const uint64_t end = page + Read<uint16_t>(page + kEndOfNodeList);
      for (uint64_t slot = page + kPageBody; slot < end; slot += sizeof(uint16_t)) {
        const uint64_t node = page + Read<uint16_t>(slot);
        if (is_branch) {
          waiting.push_back(Read<uint64_t>(node) & 0xFFFF'FFFF'FFFF);
        } else {
          values.push_back(ValueOffset(node));
        }
      }
    }
    return values;
  }

  uint64_t ValueOffset(uint64_t node) {
    const uint64_t after_key = node + kKey + Read<uint16_t>(node + kKeySize);
    const bool has_own_pages = (Read<uint16_t>(node + kNodeFlags) & 1) != 0;
    return has_own_pages ? Read<uint64_t>(after_key) * page_size_ + kPageBody : after_key;
  }

  template <typename Number>
  Number Read(uint64_t offset) {
    Number number = 0;
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
  }

  std::ifstream file_;
  uint64_t page_size_;
};

}  // namespace

bool LmdbPagesAreFree(const std::string& file, uint64_t page_size, uint64_t first, uint64_t last) {
  try {
    return FreeListReader(file, page_size).FreePages(first, last).size() == last - first + 1;
  } catch (const std::ios::failure&) {
    return false;
  }
}

}  // namespace caffe::db
