#include "io/atomic_file.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/input_guard.hpp"
#include "io/partial_files.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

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

TEST(AtomicFile, KeepsTheModeOfTheFileThatItReplaces) {
  for (const int mode : {0600, 0664, 0755}) {
    const std::string path = ScratchFile("a", "old");
    chmod(path.c_str(), mode);
    AtomicFile file(path);
    EXPECT_EQ(std::filesystem::status(file.temporary_path()).permissions(),
              std::filesystem::perms{0600});
    file.Commit();
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(mode));
  }
}

TEST(AtomicFile, KeepsABackupOfEachVersionThatDiffers) {
  for (const char* bytes : {"one", "two", "two", "three"}) {
    WriteFileAtomically(ScratchPath("a"), bytes, IfExists::kKeepBackup);
  }
  EXPECT_THAT(NamesIn(ScratchPath()), ElementsAre("a", "a.~1~", "a.~2~"));
  EXPECT_EQ(ReadFile(ScratchPath("a.~1~")) + ReadFile(ScratchPath("a.~2~")), "onetwo");
}

TEST(InputGuard, SparesWhatWasReadByAnyPathWhileItLives) {
  const std::string input = ScratchFile("input", "mine");
  std::filesystem::create_symlink(input, ScratchPath("link"));
  {
    const InputGuard guard;
    AtomicFile opened_first(input);
    ReadFile(ScratchPath("link"));
    EXPECT_THAT([&] { opened_first.Commit(); }, FailsWith("a file that this command reads"));
    EXPECT_THAT([&] { RequireWritable(ScratchPath("./input")); }, FailsWith("would overwrite"));
    EXPECT_EQ(ReadFile(input), "mine");
    WriteFileAtomically(input, "rewritten", IfExists::kKeepBackup);
    EXPECT_EQ(ReadFile(input + ".~1~"), "mine");
    ReadFile(input);
  }
  EXPECT_NO_THROW(WriteFileAtomically(input, "saved"));
}

TEST(AbandonedFiles, AreThoseOfDeadProcessesAndThoseADayOld) {
  const std::string path = ScratchPath("file");
  const AtomicFile live(path);
  const pid_t writer = fork();
  if (writer == 0) {
    const AtomicFile killed(path);
    _exit(0);
  }
  waitpid(writer, nullptr, 0);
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

TEST(InputGuard, RemembersEachOfManyFiles) {
  constexpr int kFiles = 300;
  const InputGuard guard;
  for (int i = 0; i < kFiles; ++i) {
    const std::string path = ScratchFile(std::to_string(i), "x");
    if (i % 3 != 0) {
      ReadFile(path);
    }
  }
  for (int i = 0; i < kFiles; ++i) {
    EXPECT_EQ(InputGuard::WasRead(ScratchPath(std::to_string(i))), i % 3 != 0) << i;
  }
}

}  // namespace
}  // namespace caffe
