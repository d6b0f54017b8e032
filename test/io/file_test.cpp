#include "io/file.hpp"

#include <filesystem>

#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using std::string_literals::operator""s;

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

}  // namespace
}  // namespace caffe
