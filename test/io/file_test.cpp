#include "io/file.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/atomic_file.hpp"
#include "io/partial_files.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;

TEST(ReadText, ReadsEveryEncodingAsMeant) {
  for (const std::string& bytes : {"é\nb"s, "é\r\nb"s, "é\rb"s, "\xEF\xBB\xBFé\nb"s,
                                   "\xFF\xFE\xE9\0\r\0\n\0b\0"s, "\xFE\xFF\0\xE9\0\n\0b"s}) {
    EXPECT_EQ(ReadText(ScratchFile("a.txt", bytes)), "é\nb");
  }
}

TEST(ReadText, SaysWhyItCannot) {
  EXPECT_THAT([] { ReadText("absent.txt"); }, FailsWith("absent.txt: ", "No such file"));
  EXPECT_THAT([] { ReadText(ScratchPath()); }, FailsWith("Is a directory"));
  EXPECT_THAT([] { ReadText(ScratchFile("a", "a\0b"s)); }, FailsWith("a binary file"));
  EXPECT_THAT([] { ReadText(ScratchFile("a", "\xFF\xFEx")); }, FailsWith("UTF-16"));
}

TEST(FindFile, LooksInTheWorkingDirectoryAndThenBesideTheFile) {
  const std::string net = ScratchPath("net.prototxt");
  ScratchFile("test", "");
  ScratchFile("list.txt", "");
  EXPECT_EQ(FindFile("test", net), "test");
  EXPECT_EQ(FindFile("list.txt", net), ScratchPath("list.txt"));
  EXPECT_THAT([&] { FindFile("absent", net); },
              FailsWith(std::filesystem::absolute("absent").string(), ScratchPath("absent")));
}

TEST(AtomicFile, KeepsTheOldFileUntilCommit) {
  const std::string path = ScratchFile("a", "old");
  AtomicFile file(path);
  file.Append("new");
  EXPECT_EQ(ReadFile(path), "old");
  file.Commit();
  EXPECT_EQ(ReadFile(path), "new");
  EXPECT_THAT(NamesIn(ScratchPath()), ElementsAre("a"));
}

TEST(AtomicFile, RefusesAPlaceThatCannotBeWritten) {
  EXPECT_THAT([] { AtomicFile(ScratchPath("absent/a")); }, FailsWith("folder does not exist"));
  EXPECT_THAT([] { AtomicFile{ScratchPath()}; }, FailsWith("it is a folder"));
}

TEST(AtomicFile, WritesThroughALink) {
  const std::string target = ScratchFile("target", "old");
  std::filesystem::create_symlink(target, ScratchPath("link"));
  WriteFileAtomically(ScratchPath("link"), "new");
  EXPECT_EQ(ReadFile(target), "new");
}

TEST(AtomicFile, WritesIntoAPipe) {
  const std::string path = ScratchPath("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  WriteFileAtomically(path, "abc");
  std::string got(3, ' ');
  EXPECT_EQ(read(reader, got.data(), got.size()), 3);
  EXPECT_EQ(got, "abc");
  close(reader);
}

TEST(AbandonedFiles, AreThoseOfDeadProcessesAndThoseADayOld) {
  const std::string path = ScratchPath("file");
  const pid_t writer = fork();
  if (writer == 0) {
    const AtomicFile killed(path);
    _exit(0);
  }
  waitpid(writer, nullptr, 0);
  const AtomicFile live(path);
  ScratchFile(".doppio-elsewhere.partial", "");
  for (const char* name : {".doppio-old.partial", "mine.partial"}) {
    const std::string old = ScratchFile(name, "");
    last_write_time(std::filesystem::path(old),
                    std::filesystem::last_write_time(old) - std::chrono::hours(25));
  }
  ASSERT_EQ(NamesIn(ScratchPath()).size(), 5);
  RemoveAbandonedFiles(ScratchPath());
  EXPECT_THAT(NamesIn(ScratchPath()),
              testing::UnorderedElementsAre(
                  std::filesystem::path(live.temporary_path()).filename().string(),
                  ".doppio-elsewhere.partial", "mine.partial"));
}

}  // namespace
}  // namespace caffe
