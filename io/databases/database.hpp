// Stores of records that are sorted by key: Caffe's interface to LMDB and LevelDB.
//
// Any number of DBs may read one database at once, and reading needs no write permission. A cursor
// or a transaction is for one thread at a time, and keeps its database open. Failures throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "proto/caffe.pb.h"

namespace caffe {
namespace db {

enum Mode {
  READ,
  WRITE,  // Adds to the database, and makes it if there is none.
  NEW,    // Refuses a database that exists.
};

// A non-owning view of bytes.
struct View {
  const char* data;
  size_t size;
};

// Iterates over the records as they were when the cursor was created, starting at the first.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() = default;

  virtual void SeekToFirst() = 0;
  // Goes to the first record whose key is not before `key`.
  virtual void Seek(const std::string& key) = 0;
  virtual void Next() = 0;
  // False past the last record, where keys and values are empty.
  virtual bool valid() = 0;

  virtual std::string key() = 0;
  virtual std::string value() {
    const View view = value_view();
    return {view.data, view.size};
  }
  // Valid until the cursor moves.
  virtual View value_view() = 0;

  // The record count that the database stores, or 0 if it stores none.
  virtual int64_t stated_records() const { return 0; }
};

class Transaction {
 public:
  Transaction() = default;
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  virtual ~Transaction() = default;

  virtual void Put(const std::string& key, const std::string& value) = 0;
  // Stores all that was put since the last Commit, or none of it.
  virtual void Commit() = 0;
};

class DB {
 public:
  DB() = default;
  DB(const DB&) = delete;
  DB& operator=(const DB&) = delete;
  virtual ~DB() = default;

  // `source` is the database's folder.
  virtual void Open(const std::string& source, Mode mode) = 0;
  virtual void Close() = 0;
  // The caller owns what these return.
  virtual Cursor* NewCursor() = 0;
  virtual Transaction* NewTransaction() = 0;
};

// A DB that is not yet open, which the caller owns. The names are "lmdb" and "leveldb".
DB* GetDB(DataParameter::DB backend);
DB* GetDB(const std::string& backend);

// The kind of the database in the folder `source`. Throws if there is none.
DataParameter::DB BackendOf(const std::string& source);

}  // namespace db
}  // namespace caffe
