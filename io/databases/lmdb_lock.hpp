// Taking part in LMDB's lock.mdb, whose table of readers keeps writers off the pages being read.
//
// The library gives each reader one of 126 slots, and tells readers apart by process ids, which
// containers repeat and a fork does not pass on. Here all who read one transaction share one slot,
// in any process. It bears a made-up id, which the library takes for a live process for as long as
// any of them holds the file lock of that number.
#pragma once

#include <memory>
#include <string>

namespace caffe::db {

// While the result lives, in this process or a forked child, no writer reuses a page of the newest
// transaction or of a later one. Null if the folder has no lock.mdb that this process can use.
std::shared_ptr<void> LockLmdbForReading(const std::string& folder);

// While the result lives, nobody takes lock.mdb for unused and clears it. The library's own claim
// on it ends when any part of the process closes that file.
std::shared_ptr<void> KeepLmdbLocks(const std::string& folder);

}  // namespace caffe::db
