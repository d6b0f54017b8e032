#include "io/text/lines.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(ReadText, KeepsBytesAndReadsToTheLastCharacter) {
  using std::string_literals::operator""s;
  const std::pair<std::string, std::string> cases[] = {
      {"caf\xE9", "caf\xE9"},
      {"\xEF\xBB\xBF\xE9", "\xE9"},
      {"\xEF\xBB\xBF", ""},
      {"\xFF\xFE", ""},
      {"\xFF\xFE\x3D\xD8\x00\xDE"s, "\U0001F600"},
      {"\xFF\xFE\0\0x\0\0\0y\0\0\0"s, "xy"},
  };
  for (const auto& [bytes, text] : cases) {
    EXPECT_EQ(ReadText(ScratchFile("a.txt", bytes)), text);
  }
}

TEST(SplitWords, TakesAnyBlank) {
  EXPECT_THAT(SplitWords("\uFEFF a\u00A0é,\tc\u3000", ","), testing::ElementsAre("a", "é", "c"));
}

}  // namespace
}  // namespace caffe
