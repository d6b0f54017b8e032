#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "io/databases/database.hpp"

namespace caffe::db {

// Writes a database under a temporary name, and renames it at Commit. Without Commit, nothing is
// left behind. The next writer in the same folder removes the leftovers of a killed process.
class Writer {
 public:
  // `backend` is "lmdb" or "leveldb". Throws if anything but an empty folder has the name.
  Writer(const std::string& path, const std::string& backend);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { Abandon(); }

  void Put(const std::string& key, const Datum& datum) { PutBytes(key, datum.SerializeAsString()); }
  void PutBytes(const std::string& key, const std::string& value);
  // Must be the last call.
  void Commit();

 private:
  void Abandon();

  std::string path_;
  std::string target_;  // `path_` with its links followed.
  std::string temporary_path_;
  std::unique_ptr<DB> database_;
  std::unique_ptr<Transaction> transaction_;
  size_t pending_bytes_ = 0;
};

}  // namespace caffe::db
