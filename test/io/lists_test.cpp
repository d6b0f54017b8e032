#include "io/lists.hpp"

#include <sstream>
#include <utility>

#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using ListCases = std::vector<std::pair<std::string, std::string>>;

// "LINE[PATH]LABEL LABEL " for each image.
std::string ReadListText(const std::string& text) {
  std::ostringstream out;
  for (const ListedImage& image : ReadImageList({ScratchFile("list", text), "", ""})) {
    out << image.line << '[' << image.path << ']';
    for (const double label : image.labels) {
      out << label << ' ';
    }
  }
  return out.str();
}

TEST(ImageList, ReadsAsMeant) {
  const ListCases cases = {
      {"a.jpg 1\nb.jpg -1", "1[a.jpg]1 2[b.jpg]-1 "},
      {"\r\n  a.jpg\t 1 \r\n\r\n# note 2\r\n", "2[a.jpg]1 "},
      {"été 2020/my cat, 2.jpg 3", "1[été 2020/my cat, 2.jpg]3 "},
      {"cats\\a.jpg\u00A01", "1[cats/a.jpg]1 "},
      {"My images\npath,label\na.jpg,1,,\n,,", "3[a.jpg]1 "},
      {"\"path\";\"label\"\n\"scan 12\";\"1\"", "2[scan 12]1 "},
      {"a.jpg 0.5 +2 1e-3", "1[a.jpg]0.5 2 0.001 "},
      {"a.jpg,0,5", "1[a.jpg]0 5 "},
      {"a.jpg 0, 5", "1[a.jpg]0 5 "},
      {"001 7", "1[001]7 "},
      {"a.jpg\nmy b.jpg", "1[a.jpg]2[my b.jpg]"},
  };
  for (const auto& [text, want] : cases) {
    EXPECT_EQ(ReadListText(text), want);
  }
}

TEST(ImageList, TakesANumberAsPartOfAPathThatExists) {
  EXPECT_EQ(ReadListText("page 12 3"), "1[page]12 3 ");
  ScratchFile("page 12", "");
  ScratchFile("page 1,5", "");
  EXPECT_EQ(ReadListText("page 12 3\ncover 4\npage 1,5 0"), "1[page 12]3 2[cover]4 3[page 1,5]0 ");
}

TEST(ImageList, NamesTheLineThatItCannotRead) {
  const ListCases cases = {
      {"\n\n", "list: the list is empty."},
      {"a.jpg 1\nb.jpg", R"(list:2: "b.jpg" has 0 labels, but the image on line 1 has 1.)"},
      {"a.jpg\nb.jpg 1", R"(list:2: "b.jpg" has 1 label)"},
      {"a.jpg cat\nb.jpg dog", R"(list:1: the label "cat" is not a number.)"},
      {"a.jpg 1\nb.jpg nan", R"(list:2: the label "nan" is not a number.)"},
      {"a.jpg,n/a\nb.jpg,1", R"(list:1: the label "n/a" is not a number.)"},
      {"a.jpg;0,5", R"(list:1: the comma in "0,5")"},
      {"a.jpg,\"0,5\"", R"(list:1: the comma in "0,5")"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { ReadListText(row.first); }, FailsWith(row.second));
  }
}

TEST(ImageList, SaysWhyAPathMayBeWrong) {
  const ListOrigin origin = {ScratchFile("a.jpg", ""), "", ""};
  EXPECT_THAT([&] { FindListedFile("3,a.jpg", origin); }, FailsWith("Put the path first."));
  EXPECT_THAT([&] { FindListedFile("3 b.jpg", origin); }, FailsWith("cannot find"));
  EXPECT_THAT([&] { FindListedFile("caf\xE9.jpg", origin); }, FailsWith("as UTF-8"));
}

TEST(PathList, ReadsAsMeant) {
  EXPECT_THAT(
      ReadPathList(ScratchFile("list", "a.h5 \r\n\r\n\uFEFFmy data\\b.h5\nc.h5 d.h5\n\"e f\"")),
      testing::ElementsAre("a.h5", "my data/b.h5", "c.h5", "d.h5", "e f"));
}

}  // namespace
}  // namespace caffe
