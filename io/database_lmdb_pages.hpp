#pragma once

#include <cstdint>
#include <string>

namespace caffe::db {

// Whether the pages from `first` to `last` of an LMDB data file are all on its list of free pages.
// LMDB itself would be killed by a list that lies past the end of the file; here that gives false.
bool LmdbPagesAreFree(const std::string& file, uint64_t page_size, uint64_t first, uint64_t last);

}  // namespace caffe::db
