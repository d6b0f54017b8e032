#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include <lmdb.h>

#include "base/check.hpp"
#include "io/databases/backends.hpp"
#include "io/databases/lmdb_lock.hpp"
#include "io/databases/lmdb_pages.hpp"

namespace caffe::db {
namespace {

using LmdbTxn = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;
using Records = std::vector<std::pair<std::string, std::string>>;

MDB_val ValueOver(const std::string& bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

// Reads without the library: see lmdb_pages.hpp and lmdb_lock.hpp.
class LmdbCursor final : public Cursor {
 public:
  explicit LmdbCursor(const std::string& source)
      : source_(source),
        lock_(LockLmdbForReading(source)),
        version_(LmdbFile(source).Newest()),
        file_(source),
        walk_(file_, version_.records) {
    file_.RequireWhole(version_);
    SeekToFirst();
  }

  void SeekToFirst() override { Seek(""); }
  void Seek(const std::string& key) override {
    ReadPages([&] { walk_.Seek(key); });
  }
  void Next() override {
    ReadPages([&] { walk_.Next(); });
  }
  bool valid() override { return walk_.valid(); }
  std::string key() override {
    std::string key;
    ReadPages([&] { key = walk_.key(); });
    return key;
  }
  View value_view() override {
    if (lock_) {
      return {walk_.value().data(), walk_.value().size()};
    }
    ReadPages([&] { unlocked_value_ = walk_.value(); });
    return {unlocked_value_.data(), unlocked_value_.size()};
  }
  int64_t stated_records() const override { return version_.records.entries; }

 private:
  template <typename Action>
  void ReadPages(const Action& action) const {
    RequireUnchanged();
    action();
    RequireUnchanged();
  }

  // Even with no lock, a writer spares the pages of the last two transactions.
  void RequireUnchanged() const {
    DOPPIO_REQUIRE(lock_ || file_.Newest().transaction <= version_.transaction + 1,
                   "{}: the database was rewritten while it was read. To read beside a writer, "
                   "start with a lock.mdb that you may write to.",
                   source_);
  }

  std::string source_;
  // In this order: the lock protects the version, whose pages the file is then long enough to hold.
  std::shared_ptr<void> lock_;
  LmdbVersion version_;
  LmdbFile file_;
  LmdbWalk walk_;
  std::string unlocked_value_;
};

// An LMDB that is open for writing.
class Environment {
 public:
  explicit Environment(std::string source) : source_(std::move(source)) {
    if (std::error_code absent;
        !std::filesystem::is_empty(source_ + "/data.mdb", absent) && !absent) {
      const LmdbCursor checks_the_file(source_);
    }
    MDB_env* env = nullptr;
    Check(mdb_env_create(&env));
    env_.reset(env);
    Check(mdb_env_open(env, source_.c_str(), MDB_NOTLS, 0664));
    locks_ = KeepLmdbLocks(source_);
    Check(mdb_dbi_open(Begin().get(), nullptr, 0, &table_));
  }

  void Store(const Records& records) {
    int status = TryStore(records);
    for (; status == MDB_MAP_FULL; status = TryStore(records)) {
      Check(mdb_env_set_mapsize(env_.get(), 2 * Info().me_mapsize));
    }
    Check(status);
  }

 private:
  void Check(int status) const {
    DOPPIO_REQUIRE(status == MDB_SUCCESS, "{}: LMDB failed: {}.", source_, mdb_strerror(status));
  }

  LmdbTxn Begin() const {
    MDB_txn* txn = nullptr;
    Check(mdb_txn_begin(env_.get(), nullptr, 0, &txn));
    return {txn, mdb_txn_abort};
  }

  MDB_envinfo Info() const {
    MDB_envinfo info = {};
    Check(mdb_env_info(env_.get(), &info));
    return info;
  }

  int TryStore(const Records& records) const {
    LmdbTxn txn = Begin();
    for (const auto& record : records) {
      MDB_val key = ValueOver(record.first);
      MDB_val value = ValueOver(record.second);
      if (const int status = mdb_put(txn.get(), table_, &key, &value, 0)) {
        return status;
      }
    }
    return mdb_txn_commit(txn.release());
  }

  std::string source_;
  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> env_{nullptr, mdb_env_close};
  std::shared_ptr<void> locks_;
  MDB_dbi table_ = 0;
};

// Holds its records until Commit, which starts over if the map has to grow.
class LmdbTransaction final : public Transaction {
 public:
  explicit LmdbTransaction(std::shared_ptr<Environment> environment)
      : environment_(std::move(environment)) {}

  void Put(const std::string& key, const std::string& value) override {
    records_.emplace_back(key, value);
  }
  void Commit() override { environment_->Store(std::exchange(records_, {})); }

 private:
  std::shared_ptr<Environment> environment_;
  Records records_;
};

class Lmdb final : public DB {
 public:
  void Open(const std::string& source, Mode mode) override {
    Close();
    PrepareFolder(source, DataParameter::LMDB, mode);
    const std::string folder = std::filesystem::absolute(source);
    if (mode == READ) {
      const LmdbCursor checks_the_file(folder);
    } else {
      environment_ = std::make_shared<Environment>(folder);
    }
    folder_ = folder;
  }
  void Close() override {
    folder_.clear();
    environment_.reset();
  }

  Cursor* NewCursor() override {
    DOPPIO_REQUIRE(!folder_.empty(), "the database is not open.");
    return new LmdbCursor(folder_);
  }
  Transaction* NewTransaction() override {
    DOPPIO_REQUIRE(environment_, "the database is not open for writing.");
    return new LmdbTransaction(environment_);
  }

 private:
  std::string folder_;
  std::shared_ptr<Environment> environment_;
};

}  // namespace

DB* NewLmdb() { return new Lmdb; }

}  // namespace caffe::db
