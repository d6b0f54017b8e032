// A LevelDB whose manifest or log has lost its end.
#include <filesystem>
#include <memory>

#include "io/databases/writer.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

int CountLevelDbRecords(const std::string& folder) {
  const std::unique_ptr<db::DB> database(db::GetDB("leveldb"));
  database->Open(folder, db::READ);
  int count = 0;
  for (std::unique_ptr<db::Cursor> cursor(database->NewCursor()); cursor->valid(); cursor->Next()) {
    ++count;
  }
  return count;
}

// As Caffe leaves it, with its records in the log. The second spans two blocks.
TEST(LevelDb, RefusesALogThatIsCutOrMissing) {
  const std::string folder = ScratchPath("db");
  {
    const std::unique_ptr<db::DB> database(db::GetDB("leveldb"));
    database->Open(folder, db::NEW);
    const std::unique_ptr<db::Transaction> transaction(database->NewTransaction());
    for (const char* key : {"a", "b"}) {
      transaction->Put(key, std::string(20000, 'x'));
      transaction->Commit();
    }
  }
  EXPECT_EQ(CountLevelDbRecords(folder), 2);
  const std::string log = folder + "/000003.log";
  const std::string whole = ReadFile(log);
  for (const std::string& rest :
       {whole.substr(0, whole.size() - 1), whole.substr(0, 32768 + 3), whole.substr(0, 32768),
        whole.substr(0, 100), std::string(whole.size(), '\0')}) {
    WriteFileAtomically(log, rest);
    EXPECT_THAT([&] { CountLevelDbRecords(folder); }, FailsWith(log, "cut short")) << rest.size();
  }
  std::filesystem::remove(log);
  EXPECT_THAT([&] { CountLevelDbRecords(folder); }, FailsWith("000003.log is missing"));
}

// Each opening turns the log into a table, and four tables call for a compaction.
TEST(LevelDb, IsReadAndClosedWhenItIsDueForCompaction) {
  const auto add_record = [](int number) {
    const std::unique_ptr<db::DB> database(db::GetDB("leveldb"));
    database->Open(ScratchPath("db"), db::WRITE);
    const std::unique_ptr<db::Transaction> transaction(database->NewTransaction());
    transaction->Put(std::to_string(number), "");
    transaction->Put("last", "");
    transaction->Commit();
  };
  for (int number = 1; number <= 6; ++number) {
    add_record(number);
    EXPECT_EQ(CountLevelDbRecords(ScratchPath("db")), number + 1);
  }
}

TEST(LevelDb, OfTheWriterLosesNoRecordToAnyCut) {
  const std::string folder = ScratchPath("db");
  db::Writer writer(folder, "leveldb");
  writer.PutBytes("a", "1");
  writer.Commit();
  for (const std::string& name : NamesIn(folder)) {
    const std::string path = ScratchPath("db/" + name);
    const std::string whole = ReadFile(path);
    for (size_t size = name.rfind("LOG", 0) == 0 ? 0 : whole.size(); size-- > 0;) {
      std::filesystem::resize_file(path, size);
      EXPECT_THROW(CountLevelDbRecords(folder), Error) << name << " " << size;
    }
    WriteFileAtomically(path, whole);
    EXPECT_TRUE(std::filesystem::path(name).extension() != ".log" || whole.empty());
  }
  EXPECT_EQ(CountLevelDbRecords(folder), 1);
}

}  // namespace
}  // namespace caffe
