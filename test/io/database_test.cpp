#include "io/databases/database.hpp"

#include <filesystem>
#include <map>
#include <memory>

#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using Contents = std::map<std::string, std::string>;

class Database : public testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<db::DB> Open(const std::string& source, db::Mode mode) {
    std::unique_ptr<db::DB> database(db::GetDB(GetParam()));
    database->Open(source, mode);
    return database;
  }

  static std::unique_ptr<db::Cursor> CursorOf(const std::string& source) {
    return std::unique_ptr<db::Cursor>(Open(source, db::READ)->NewCursor());
  }

  static std::string Store(const Contents& records, db::Mode mode = db::NEW) {
    const std::unique_ptr<db::Transaction> transaction(
        Open(ScratchPath("db"), mode)->NewTransaction());
    for (const auto& [key, value] : records) {
      transaction->Put(key, value);
      transaction->Commit();
    }
    return ScratchPath("db");
  }

  static Contents Load(const std::string& source) {
    Contents records;
    for (const auto cursor = CursorOf(source); cursor->valid(); cursor->Next()) {
      records[cursor->key()] = cursor->value();
    }
    return records;
  }

  static Contents FilesIn(const std::filesystem::path& folder) {
    Contents files;
    for (const std::string& name : NamesIn(folder)) {
      files[name] = ReadFile(folder / name);
    }
    return files;
  }
};

TEST_P(Database, ReadsWhatCaffeWroteAndChangesNothing) {
  const std::string source = ScratchPath("copy");
  std::filesystem::copy(kReferenceData + "raw_" + GetParam(), source);
  const Contents before = FilesIn(source);
  const Contents records = Load(source);
  EXPECT_EQ(FilesIn(source), before);
  ASSERT_EQ(records.size(), 7);
  Datum datum;
  ASSERT_TRUE(datum.ParseFromString(records.begin()->second));
  const Tensor batch = ReadNpz(kReferenceData + GetParam() + ".npz").at("batch0.data");
  EXPECT_THAT(
      batch.Slice(0, 0, 1).ToVector<uint8_t>(),
      testing::ElementsAreArray(std::vector<uint8_t>(datum.data().begin(), datum.data().end())));
}

TEST_P(Database, GrowsAndAppends) {
  Contents records = {{"a", std::string(5 << 20, 'x')}, {"b", ""}};
  const std::string source = Store(records);
  EXPECT_TRUE(Load(source) == records);
  Store({{"c", "3"}}, db::WRITE);
  records["c"] = "3";
  EXPECT_TRUE(Load(source) == records);
}

TEST_P(Database, ServesTwoReadersThatSeek) {
  const std::string source = Store({{"a", "1"}, {"c", "2"}, {"e", "3"}});
  const auto first = CursorOf(source);
  const auto second = CursorOf(source);
  second->Seek("b");
  EXPECT_EQ(first->key(), "a");
  EXPECT_EQ(second->key(), "c");
  EXPECT_EQ(std::string(second->value_view().data, second->value_view().size), "2");
  second->Seek("f");
  second->Next();
  EXPECT_FALSE(second->valid());
  EXPECT_EQ(second->key() + second->value(), "");
  second->SeekToFirst();
  EXPECT_EQ(second->value(), "1");
}

TEST_P(Database, MayBeEmpty) { EXPECT_FALSE(CursorOf(Store({}))->valid()); }

TEST_P(Database, SaysWhatIsWrong) {
  const std::string source = Store({{"a", "1"}});
  const std::string other = kReferenceData + (GetParam() == "lmdb" ? "raw_leveldb" : "raw_lmdb");
  EXPECT_THAT([&] { Open(other, db::READ); }, FailsWith(other, "Set the backend to"));
  EXPECT_THAT([&] { Open(source, db::NEW); }, FailsWith("there is a database here"));
  EXPECT_THAT([&] { Open("absent", db::READ); }, FailsWith("absent: ", "No such file"));
  EXPECT_THAT([&] { Open("test", db::READ); }, FailsWith("has no database"));
  EXPECT_THAT([&] { Open(ScratchFile("a", ""), db::READ); }, FailsWith("named by its folder"));
  EXPECT_THAT([&] { Open(source, db::READ)->NewTransaction(); }, FailsWith("not open for writing"));
  EXPECT_THAT([&] { db::GetDB("sqlite"); }, FailsWith("lmdb or leveldb"));
}

TEST_P(Database, RefusesAFileThatIsCutShort) {
  const std::filesystem::path source = ScratchPath("copy");
  std::filesystem::copy(kReferenceData + "raw_" + GetParam(), source);
  const std::string file = source / (GetParam() == "lmdb" ? "data.mdb" : "000005.ldb");
  for (const size_t size : {std::filesystem::file_size(file) - 1000, size_t{100}, size_t{0}}) {
    WriteFileAtomically(file, ReadFile(file, size));
    EXPECT_THAT([&] { Load(source); }, FailsWith(source.string())) << size;
  }
}

INSTANTIATE_TEST_SUITE_P(, Database, testing::Values("lmdb", "leveldb"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace caffe
