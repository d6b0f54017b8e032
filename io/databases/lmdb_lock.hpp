// Registering in LMDB's lock.mdb, whose reader table keeps writers from reusing pages being read.
//
// The LMDB library gives each reader one of 126 slots, and identifies readers by process id, which
// is not unique across containers and changes on a fork. Here all readers of one transaction share
// one slot, in any process. The slot has a synthetic id, which the library treats as a live process
// for as long as any of the readers holds the file lock of that number.
#pragma once

#include <memory>
#include <string>

namespace caffe::db {

// While the result lives, in this process or a forked child, no writer reuses a page of the newest
// transaction or of a later one. Null if the folder has no lock.mdb that this process can use.
std::shared_ptr<void> LockLmdbForReading(const std::string& folder);

// While the result lives, no process treats lock.mdb as unused and clears it. The LMDB library's
// own lock on it is lost when any part of the process closes that file.
std::shared_ptr<void> KeepLmdbLocks(const std::string& folder);

}  // namespace caffe::db
