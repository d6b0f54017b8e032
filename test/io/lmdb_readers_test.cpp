// Many readers of an LMDB, beside the library's own readers and writers.
#include <filesystem>
#include <memory>
#include <set>
#include <vector>

#include <fcntl.h>
#include <lmdb.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/databases/writer.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

class LmdbReaders : public testing::Test {
 protected:
  LmdbReaders() { Rewrite("a"); }

  // For each letter, one transaction that fills every record with it.
  void Rewrite(const std::string& letters) const {
    const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
    database->Open(folder_, db::WRITE);
    const std::unique_ptr<db::Transaction> transaction(database->NewTransaction());
    for (const char letter : letters) {
      for (int key = 0; key < 200; ++key) {
        transaction->Put(std::to_string(key), std::string(100, letter));
      }
      transaction->Commit();
    }
  }

  std::unique_ptr<db::Cursor> NewCursor() const {
    const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
    database->Open(folder_, db::READ);
    return std::unique_ptr<db::Cursor>(database->NewCursor());
  }

  static std::set<char> LettersAt(db::Cursor& cursor) {
    std::set<char> letters;
    for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
      const std::string value = cursor.value();
      letters.insert(value.begin(), value.end());
    }
    return letters;
  }

  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> OpenInLibrary() const {
    MDB_env* env = nullptr;
    mdb_env_create(&env);
    EXPECT_EQ(mdb_env_open(env, folder_.c_str(), MDB_NOTLS, 0664), MDB_SUCCESS);
    return {env, mdb_env_close};
  }

  // The readers that the library finds alive.
  static int CountSlots(MDB_env* env) {
    int dead = 0;
    mdb_reader_check(env, &dead);
    EXPECT_EQ(dead, 0);
    int count = 0;
    const auto add = [](const char* line, void* total) {
      *static_cast<int*>(total) += std::strtol(line, nullptr, 10) > 0 ? 1 : 0;
      return 0;
    };
    mdb_reader_list(env, add, &count);
    return count;
  }

  std::string folder_ = ScratchPath("db");
};

TEST_F(LmdbReaders, ShareOneSlotForEachTransactionAndFreeIt) {
  const auto env = OpenInLibrary();
  std::vector<std::unique_ptr<db::Cursor>> cursors(300);
  std::generate(cursors.begin(), cursors.end(), [&] { return NewCursor(); });
  Rewrite("b");
  const auto later = NewCursor();
  EXPECT_EQ(CountSlots(env.get()), 2);
  cursors.resize(1);
  Rewrite("cdef");
  EXPECT_THAT(LettersAt(*cursors[0]), ElementsAre('a'));
  cursors.clear();
  EXPECT_EQ(CountSlots(env.get()), 1);
  Rewrite("ghij");
  EXPECT_THAT(LettersAt(*later), ElementsAre('b'));
}

TEST_F(LmdbReaders, NeedNotBeAloneWithTheirProcessId) {
  // The lock that a reader with this id holds in another container.
  const int other = open((folder_ + "/lock.mdb").c_str(), O_RDWR | O_CLOEXEC);
  const struct flock of_id = {F_WRLCK, SEEK_SET, getpid(), 1, 0};
  ASSERT_EQ(fcntl(other, F_OFD_SETLK, &of_id), 0);
  const auto cursor = NewCursor();
  Rewrite("bcde");
  EXPECT_THAT(LettersAt(*cursor), ElementsAre('a'));
  close(other);
}

TEST_F(LmdbReaders, KeepTheirSlotWhenAForkedChildLetsGo) {
  auto cursor = NewCursor();
  const pid_t child = fork();
  if (child == 0) {
    cursor.reset();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  Rewrite("bcde");
  EXPECT_THAT(LettersAt(*cursor), ElementsAre('a'));
}

TEST_F(LmdbReaders, RenewAnOutdatedLockFileForLaterWriters) {
  const std::string outdated = ReadFile(folder_ + "/lock.mdb");
  Rewrite("b");
  WriteFileAtomically(folder_ + "/lock.mdb", outdated);
  const auto cursor = NewCursor();
  Rewrite("cdef");
  EXPECT_THAT(LettersAt(*cursor), ElementsAre('b'));
  EXPECT_THAT(LettersAt(*NewCursor()), ElementsAre('f'));
}

TEST_F(LmdbReaders, WithNoLockFileNoticeAWriter) {
  std::filesystem::remove(folder_ + "/lock.mdb");
  const auto cursor = NewCursor();
  Rewrite("b");
  EXPECT_THAT(LettersAt(*cursor), ElementsAre('a'));
  Rewrite("cde");
  EXPECT_THAT([&] { cursor->value(); }, FailsWith("rewritten while it was read"));
}

TEST(DatabaseWriter, SweepsWhatAKilledOneLeft) {
  const pid_t child = fork();
  if (child == 0) {
    const db::Writer killed(ScratchPath("db"), "lmdb");
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  ASSERT_EQ(NamesIn(ScratchPath()).size(), 1);
  db::Writer(ScratchPath("db"), "lmdb").Commit();
  EXPECT_THAT(NamesIn(ScratchPath()), ElementsAre("db"));
}

}  // namespace
}  // namespace caffe
