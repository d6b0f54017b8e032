#include "io/text/lists.hpp"

#include <filesystem>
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
  for (const ListedImage& image : ReadImageList(ScratchFile("list", text))) {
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
      {"cats\\a.jpg\u00A01", "1[cats\\a.jpg]1 "},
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

TEST(ImageList, ALineMeansTheSameWhicheverFilesExist) {
  ScratchFile("a.jpg 12", "");
  ScratchFile("page", "");
  const ListCases cases = {
      {"page 12 3\ncover 4\npage 1,5 0", "1[page 12]3 2[cover]4 3[page 1,5]0 "},
      {"a.jpg 12 3", "1[a.jpg]12 3 "},
      {"\"page\" 12 3", "1[page]12 3 "},
      {"page 1,12,3", "1[page 1]12 3 "},
      {"caf\xE9\u00A0noir.jpg 1", "1[caf\xE9\u00A0noir.jpg]1 "},
  };
  for (const auto& [text, want] : cases) {
    EXPECT_EQ(ReadListText(text), want);
  }
  EXPECT_THAT(ReadSizeList(ScratchFile("sizes", "000001 500 353"))[0].labels,
              testing::ElementsAre(500, 353));
}

TEST(ImageList, FindsItsColumnsUnderAHeader) {
  const ListCases cases = {
      {"label,path\n3,a.jpg", "2[a.jpg]3 "},
      {"Klasse;Bild\n3;a.jpg", "2[a.jpg]3 "},
      {"id,Label ,width,file,note\n7,3,640,a 2.jpg,\"big, \"\"old\"\"\ncat\"\n8,4,1,b.jpg",
       "2[a 2.jpg]3 4[b.jpg]4 "},
      {"\tpath\tx\ty\tnote\n0\ta.jpg\t0.5\t2\t", "2[a.jpg]0.5 2 "},
      {"path,label,label,note\na.jpg,0.5,2,cat", "2[a.jpg]0.5 2 "},
      {"mask,image,class,class_id\nm.png,a.jpg,cat,3", "2[a.jpg]3 "},
      {"Rows,1\nlabel,path\n(class),(file)\n3,a.jpg", "4[a.jpg]3 "},
      {"label,id\n3,001", "2[001]3 "},
      {"path,labels\na.jpg,1 0", "2[a.jpg]1 0 "},
      {"id,path\n1,a.jpg", "2[a.jpg]"},
      {"path;label\na.jpg;0.125\nb.jpg;1.25", "2[a.jpg]0.125 3[b.jpg]1.25 "},
      {"path,label\na.jpg,1.200", "2[a.jpg]1.2 "},
  };
  for (const auto& [text, want] : cases) {
    EXPECT_EQ(ReadListText(text), want);
  }
  const ListedPair pair = ReadPairList(ScratchFile("list", "id,boxes,file\n1,a.xml,a.jpg"))[0];
  EXPECT_EQ(pair.image + " " + pair.annotation, "a.jpg a.xml");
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
      {"a.jpg;1.200", R"(list:1: among semicolons, the point in "1.200")"},
      {"label;path\n-12.500;a.jpg", "Write -12.5000 or -12500"},
      {"path,label\na.jpg,\"1,200\"", R"(list:2: the comma in "1,200")"},
      {"path,label,width\na.jpg,cat,640", R"(list:2: the label "cat" is not a number.)"},
      {"path,label\na.jpg,1\nb.jpg,", R"(list:3: "b.jpg" has 0 labels)"},
      {"path,label\na.jpg,1\nb.jpg,1,2", "list:3: it has 3 cells"},
      {"path,label\na.jpg,1\n\"b.jpg,1\nc.jpg,2", "list:3: a quote is never closed"},
      {"image,breed,fold\na.jpg,pug,3", R"(list:1: the labels may be in "breed" or in "fold")"},
      {"age,path,weight\n1,a.jpg,2", R"(list:1: the labels may be in "age" or in "weight")"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { ReadListText(row.first); }, FailsWith(row.second));
  }
}

TEST(ImageList, ABackslashIsASlashUnlessAFileHasItInItsName) {
  const std::string shift_jis = "\x95\\.jpg";
  const ListOrigin origin = {ScratchFile("list", shift_jis + " 1"), "", ""};
  const std::string image = ScratchFile(shift_jis, "");
  EXPECT_EQ(FindListedFile(ReadImageList(origin.list)[0].path, origin), image);
  std::filesystem::create_directory(ScratchPath("cats"));
  const std::string cat = ScratchFile("cats/a.jpg", "");
  EXPECT_EQ(FindListedFile("cats\\a.jpg", origin), cat);
}

TEST(ImageList, SaysWhyAPathMayBeWrong) {
  const ListOrigin origin = {ScratchFile("a.jpg", ""), "", ""};
  EXPECT_THAT([&] { FindListedFile("3,a.jpg", origin); }, FailsWith("put the path first"));
  EXPECT_THAT([&] { FindListedFile("3 b.jpg", origin); }, FailsWith("cannot find"));
  EXPECT_THAT([&] { FindListedFile("caf\xE9.jpg", origin); }, FailsWith("as UTF-8"));
}

TEST(PathList, ReadsAsMeant) {
  EXPECT_THAT(
      ReadPathList(ScratchFile("list", "a.h5 \r\n\r\n\uFEFFmy data\\b.h5\nc.h5 d.h5\n\"e f\"")),
      testing::ElementsAre("a.h5", "my data\\b.h5", "c.h5", "d.h5", "e f"));
}

}  // namespace
}  // namespace caffe
