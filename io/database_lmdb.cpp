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
#include "io/database_backends.hpp"
#include "io/database_lmdb_pages.hpp"
#include "io/file.hpp"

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
    const std::string path = source_ + "/data.mdb";
    if (struct stat file = {}; stat(path.c_str(), &file) == 0 && file.st_size > 0) {
      LmdbFile(InputFile(path).descriptor(), source_).RequireWhole();
    }
    MDB_env* env = nullptr;
    Check(mdb_env_create(&env));
    env_.reset(env);
    Check(mdb_env_open(env, source_.c_str(), flags | MDB_NOTLS, 0664));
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

  const std::string& source() const { return source_; }
  int descriptor() const {
    int descriptor = -1;
    Check(mdb_env_get_fd(env_.get(), &descriptor));
    return descriptor;
  }
  void CountCursors(int change) { cursors_ += change; }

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

// The library's transaction keeps writers off the pages that are read.
class LmdbCursor final : public Cursor {
 public:
  explicit LmdbCursor(std::shared_ptr<Environment> environment)
      : environment_(std::move(environment)) {
    // A busy writer may replace the description of the transaction before it is read.
    constexpr int kAttempts = 100;
    for (int attempt = 1; !TryToBegin(); ++attempt) {
      file_->Require(attempt < kAttempts);
    }
    environment_->CountCursors(1);
  }
  ~LmdbCursor() override { environment_->CountCursors(-1); }

  void SeekToFirst() override { walk_->Seek(""); }
  void Seek(const std::string& key) override { walk_->Seek(key); }
  void Next() override { walk_->Next(); }
  bool valid() override { return walk_->valid(); }
  std::string key() override { return std::string(walk_->key()); }
  View value_view() override { return {walk_->value().data(), walk_->value().size()}; }

 private:
  bool TryToBegin() {
    txn_ = environment_->Begin(MDB_RDONLY);
    file_ = std::make_unique<LmdbFile>(environment_->descriptor(), environment_->source());
    for (const int slot : {0, 1}) {
      const LmdbVersion version = file_->Version(slot);
      if (version.transaction == mdb_txn_id(txn_.get())) {
        walk_ = std::make_unique<LmdbWalk>(*file_, version.records);
        return true;
      }
    }
    return false;
  }

  std::shared_ptr<Environment> environment_;
  LmdbTxn txn_{nullptr, mdb_txn_abort};
  std::unique_ptr<LmdbFile> file_;
  std::unique_ptr<LmdbWalk> walk_;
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
