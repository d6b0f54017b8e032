#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/helpers/memenv.h>
#include <leveldb/write_batch.h>

#include "base/check.hpp"
#include "io/databases/backends.hpp"
#include "io/databases/leveldb_logs.hpp"

namespace caffe::db {
namespace {

using leveldb::Status;

// LevelDB locks a database and writes to it even to read it. In this file system, its lock and
// what it writes stay in memory, over a disk that is only read.
class Overlay final : public leveldb::EnvWrapper {
 public:
  Overlay() : EnvWrapper(leveldb::NewMemEnv(Default())), memory_(target()) {}

  // A reader needs no compaction, and a forked child would lack the thread that does it. So it is
  // put off until LevelDB, which waits for it, is about to close.
  void Schedule(void (*function)(void*), void* argument) override {
    compaction_ = [=] { function(argument); };
  }
  // LevelDB gives up compacting at the first failure.
  void FailCompaction() {
    closing_ = true;
    while (compaction_) {
      std::exchange(compaction_, nullptr)();
    }
  }

  Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override {
    *file = nullptr;
    return closing_ ? Status::NotSupported("read-only") : memory_->NewWritableFile(name, file);
  }
  Status NewSequentialFile(const std::string& name, leveldb::SequentialFile** file) override {
    return HolderOf(name)->NewSequentialFile(name, file);
  }
  Status NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** file) override {
    return HolderOf(name)->NewRandomAccessFile(name, file);
  }
  bool FileExists(const std::string& name) override { return HolderOf(name)->FileExists(name); }
  Status GetFileSize(const std::string& name, uint64_t* size) override {
    return HolderOf(name)->GetFileSize(name, size);
  }
  Status GetChildren(const std::string& folder, std::vector<std::string>* names) override {
    return Default()->GetChildren(folder, names);
  }

 private:
  Env* HolderOf(const std::string& name) const {
    return memory_->FileExists(name) ? memory_.get() : Default();
  }

  std::unique_ptr<Env> memory_;
  std::function<void()> compaction_;
  bool closing_ = false;
};

// For a writer. LevelDB's own thread for compactions starts once, so a forked child would lack it.
class ThreadPerCompaction final : public leveldb::EnvWrapper {
 public:
  ThreadPerCompaction() : EnvWrapper(Default()) {}

  void Schedule(void (*function)(void*), void* argument) override {
    std::thread(function, argument).detach();
  }
};

// An open LevelDB.
class Store {
 public:
  Store(std::string source, Mode mode) : source_(std::move(source)) {
    leveldb::Options options;
    options.create_if_missing = mode != READ;
    options.paranoid_checks = true;
    options.max_open_files = 100;  // A net may open several, under a limit of 1024.
    options.write_buffer_size = size_t{64} << 20;
    options.env = &disk_;
    if (mode == READ) {
      RequireWholeLogs(source_);
      options.env = &overlay_;
    }
    leveldb::DB* db = nullptr;
    Check(leveldb::DB::Open(options, source_, &db));
    db_.reset(db);
  }
  ~Store() { overlay_.FailCompaction(); }

  leveldb::DB& db() const { return *db_; }

  void Check(const Status& status) const {
    DOPPIO_REQUIRE(status.ok(), "{}: LevelDB failed: {}.", source_, status.ToString());
  }

 private:
  std::string source_;
  ThreadPerCompaction disk_;
  Overlay overlay_;
  std::unique_ptr<leveldb::DB> db_;
};

class LevelDbCursor final : public Cursor {
 public:
  explicit LevelDbCursor(std::shared_ptr<Store> store) : store_(std::move(store)) {
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    options.fill_cache = false;  // An epoch reads each record once.
    iterator_.reset(store_->db().NewIterator(options));
    SeekToFirst();
  }

  void SeekToFirst() override { Seek(""); }
  void Seek(const std::string& key) override {
    iterator_->Seek(key);
    store_->Check(iterator_->status());
  }
  void Next() override {
    if (valid()) {
      iterator_->Next();
      store_->Check(iterator_->status());
    }
  }
  bool valid() override { return iterator_->Valid(); }
  std::string key() override { return valid() ? iterator_->key().ToString() : ""; }
  View value_view() override {
    const leveldb::Slice value = valid() ? iterator_->value() : leveldb::Slice();
    return {value.data(), value.size()};
  }

 private:
  std::shared_ptr<Store> store_;
  std::unique_ptr<leveldb::Iterator> iterator_;
};

class LevelDbTransaction final : public Transaction {
 public:
  explicit LevelDbTransaction(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  void Put(const std::string& key, const std::string& value) override { batch_.Put(key, value); }
  void Commit() override {
    const Status status = store_->db().Write({}, &batch_);
    batch_.Clear();
    store_->Check(status);
  }

 private:
  std::shared_ptr<Store> store_;
  leveldb::WriteBatch batch_;
};

class LevelDb final : public DB {
 public:
  void Open(const std::string& source, Mode mode) override {
    Close();
    PrepareFolder(source, DataParameter::LEVELDB, mode);
    store_ = std::make_shared<Store>(source, mode);
    mode_ = mode;
  }
  void Close() override { store_.reset(); }

  Cursor* NewCursor() override {
    DOPPIO_REQUIRE(store_, "the database is not open.");
    return new LevelDbCursor(store_);
  }
  Transaction* NewTransaction() override {
    DOPPIO_REQUIRE(store_ && mode_ != READ, "the database is not open for writing.");
    return new LevelDbTransaction(store_);
  }

 private:
  std::shared_ptr<Store> store_;
  Mode mode_ = READ;
};

}  // namespace

DB* NewLevelDb() { return new LevelDb; }

}  // namespace caffe::db
