#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include <lmdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/database_backends.hpp"
#include "io/database_lmdb_pages.hpp"

namespace caffe::db {
namespace {

using LmdbTxn = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;
using Records = std::vector<std::pair<std::string, std::string>>;

MDB_val ValueOver(const std::string& bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

// An open LMDB file.
class Environment {
 public:
  Environment(std::string source, unsigned flags) : source_(std::move(source)) {
    MDB_env* env = nullptr;
    Check(mdb_env_create(&env));
    env_.reset(env);
    Check(mdb_env_open(env, source_.c_str(), flags | MDB_NOTLS, 0664));
    if ((flags & MDB_RDONLY) != 0) {
      RequireWholeFile();
    }
    Check(mdb_dbi_open(Begin(MDB_RDONLY).get(), nullptr, 0, &table_));
  }

  void Check(int status) const {
    DOPPIO_REQUIRE(status == MDB_SUCCESS, "{}: LMDB failed: {}.", source_, mdb_strerror(status));
  }

  LmdbTxn Begin(unsigned flags) const {
    MDB_txn* txn = nullptr;
    Check(mdb_txn_begin(env_.get(), nullptr, flags, &txn));
    return {txn, mdb_txn_abort};
  }

  MDB_cursor* OpenCursor(MDB_txn* txn) {
    MDB_cursor* cursor = nullptr;
    Check(mdb_cursor_open(txn, table_, &cursor));
    ++cursors_;
    return cursor;
  }

  void CloseCursor(MDB_cursor* cursor) {
    mdb_cursor_close(cursor);
    --cursors_;
  }

  void Store(const Records& records) {
    int status = TryStore(records);
    for (; status == MDB_MAP_FULL; status = TryStore(records)) {
      DOPPIO_REQUIRE(cursors_ == 0, "{}: the database must grow, and cannot under an open cursor.",
                     source_);
      Check(mdb_env_set_mapsize(env_.get(), 2 * Info().me_mapsize));
    }
    Check(status);
  }

 private:
  MDB_envinfo Info() const {
    MDB_envinfo info = {};
    Check(mdb_env_info(env_.get(), &info));
    return info;
  }

  // The file is mapped, so to read past its end would kill the process. But LMDB never writes
  // pages that one transaction both took and freed, so a whole file may lack some at its end.
  void RequireWholeFile() const {
    MDB_stat pages = {};
    Check(mdb_env_stat(env_.get(), &pages));
    const std::string path = source_ + "/data.mdb";
    struct stat file = {};
    stat(path.c_str(), &file);
    const size_t present = file.st_size / pages.ms_psize;
    const size_t last = Info().me_last_pgno;
    DOPPIO_REQUIRE(present > last || LmdbPagesAreFree(path, pages.ms_psize, present, last),
                   "{}: data.mdb is cut short: it has {} of {}.", source_, ByteSize(file.st_size),
                   ByteSize((last + 1) * pages.ms_psize));
  }

  int TryStore(const Records& records) const {
    LmdbTxn txn = Begin(0);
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
  MDB_dbi table_ = 0;
  std::atomic<int> cursors_ = 0;
};

// LMDB's locks belong to the process, so its readers of one file must share an environment.
std::shared_ptr<Environment> SharedReader(const std::string& source) {
  static std::mutex mutex;
  static std::map<std::tuple<dev_t, ino_t, off_t>, std::weak_ptr<Environment>> readers;
  struct stat file = {};
  stat((source + "/data.mdb").c_str(), &file);
  DOPPIO_REQUIRE(file.st_size > 0, "{}: data.mdb is empty.", source);
  const std::lock_guard lock(mutex);
  std::weak_ptr<Environment>& known = readers[{file.st_dev, file.st_ino, file.st_size}];
  std::shared_ptr<Environment> environment = known.lock();
  if (!environment) {
    // A writer would have made the lock file. Where it cannot be used, read without it.
    const bool lockable = access((source + "/lock.mdb").c_str(), R_OK | W_OK) == 0;
    environment = std::make_shared<Environment>(source, MDB_RDONLY | (lockable ? 0 : MDB_NOLOCK));
    known = environment;
  }
  return environment;
}

class LmdbCursor final : public Cursor {
 public:
  explicit LmdbCursor(const std::shared_ptr<Environment>& environment)
      : environment_(environment),
        txn_(environment->Begin(MDB_RDONLY)),
        cursor_(environment->OpenCursor(txn_.get())) {}
  ~LmdbCursor() override { environment_->CloseCursor(cursor_); }

  void SeekToFirst() override { Move(MDB_FIRST); }
  void Seek(const std::string& key) override {
    key_ = ValueOver(key);
    Move(key.empty() ? MDB_FIRST : MDB_SET_RANGE);
  }
  void Next() override {
    if (valid()) {
      Move(MDB_NEXT);
    }
  }
  bool valid() override { return key_.mv_size > 0; }  // LMDB has no empty keys.
  std::string key() override { return {static_cast<const char*>(key_.mv_data), key_.mv_size}; }
  View value_view() override { return {static_cast<const char*>(value_.mv_data), value_.mv_size}; }

 private:
  void Move(MDB_cursor_op move) {
    const int status = mdb_cursor_get(cursor_, &key_, &value_, move);
    if (status != MDB_SUCCESS) {
      key_ = value_ = {0, const_cast<char*>("")};
      environment_->Check(status == MDB_NOTFOUND ? MDB_SUCCESS : status);
    }
  }

  std::shared_ptr<Environment> environment_;
  LmdbTxn txn_;
  MDB_cursor* cursor_;
  MDB_val key_ = {};
  MDB_val value_ = {};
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
    environment_ = mode == READ ? SharedReader(source) : std::make_shared<Environment>(source, 0);
    mode_ = mode;
  }
  void Close() override { environment_.reset(); }

  Cursor* NewCursor() override {
    DOPPIO_REQUIRE(environment_, "the database is not open.");
    auto cursor = std::make_unique<LmdbCursor>(environment_);
    cursor->SeekToFirst();
    return cursor.release();
  }
  Transaction* NewTransaction() override {
    DOPPIO_REQUIRE(environment_ && mode_ != READ, "the database is not open for writing.");
    return new LmdbTransaction(environment_);
  }

 private:
  std::shared_ptr<Environment> environment_;
  Mode mode_ = READ;
};

}  // namespace

DB* NewLmdb() { return new Lmdb; }

}  // namespace caffe::db
