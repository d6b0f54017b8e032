// An LMDB that another program has deleted from.
#include <filesystem>
#include <memory>

#include <lmdb.h>

#include "io/databases/database.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

// Leaves the one record "a". Each commit also puts and deletes a value, the last of `size` bytes.
// Returns how many bytes the pages take that the database counts.
size_t WriteAndDelete(const std::string& folder, size_t size) {
  std::filesystem::create_directory(folder);
  MDB_env* env = nullptr;
  mdb_env_create(&env);
  mdb_env_set_mapsize(env, 64 << 20);
  EXPECT_EQ(mdb_env_open(env, folder.c_str(), MDB_NOSYNC, 0664), MDB_SUCCESS);
  for (int commit = 1; commit <= 6; ++commit) {
    MDB_txn* txn = nullptr;
    MDB_dbi table = 0;
    mdb_txn_begin(env, nullptr, 0, &txn);
    mdb_dbi_open(txn, nullptr, 0, &table);
    std::string bytes = "ab" + std::string(commit == 6 ? size : 0, 'x');
    MDB_val kept = {1, bytes.data()};
    MDB_val deleted = {2, bytes.data()};
    MDB_val value = {bytes.size(), bytes.data()};
    mdb_put(txn, table, &kept, &kept, 0);
    mdb_put(txn, table, &deleted, &value, 0);
    mdb_del(txn, table, &deleted, nullptr);
    EXPECT_EQ(mdb_txn_commit(txn), MDB_SUCCESS);
  }
  MDB_envinfo info = {};
  MDB_stat pages = {};
  mdb_env_info(env, &info);
  mdb_env_stat(env, &pages);
  mdb_env_close(env);
  return (info.me_last_pgno + 1) * pages.ms_psize;
}

TEST(Lmdb, MayLackFreePagesAtItsEndButNoOthers) {
  // The larger makes a list of free pages that needs pages of its own.
  for (const size_t size : {100 << 10, 8 << 20}) {
    const std::string folder = ScratchPath(std::to_string(size));
    const std::string file = folder + "/data.mdb";
    const size_t counted = WriteAndDelete(folder, size);
    ASSERT_LT(std::filesystem::file_size(file), counted);
    const auto first_key = [&] {
      const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
      database->Open(folder, db::READ);
      return std::unique_ptr<db::Cursor>(database->NewCursor())->key();
    };
    EXPECT_EQ(first_key(), "a");
    for (size_t left = std::filesystem::file_size(file); left >= 8192; left -= 4096) {
      std::filesystem::resize_file(file, left);
      try {
        EXPECT_EQ(first_key(), "a");
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("cut short"));
      }
    }
    EXPECT_THAT(first_key, FailsWith("cut short"));
  }
}

}  // namespace
}  // namespace caffe
