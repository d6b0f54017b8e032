#include <fmt/format.h>

#include "io/atomic_file.hpp"
#include "io/databases/database.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

constexpr const char* kVocAnnotation = R"(<?xml version="1.0"?>
<annotation>
  <size><width>40</width><height>20</height></size>
  <object>
    <name>dog</name>
    <part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>
    <bndbox><xmin> 10 </xmin><ymin>5</ymin><xmax>20.0</xmax><ymax>20</ymax></bndbox>
  </object>
</annotation>)";

// With a photo of 20 x 40, and its annotation in each format.
class ConvertAnnosetTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    WriteImage("my photo.png", Image(20, 40, 3));
    WriteFileAtomically("map.txt", "item { name: 'dog' label: 2 } item { name: '18' label: 2 }");
    WriteFileAtomically("my photo.xml", kVocAnnotation);
    WriteFileAtomically("my photo.txt", "2 10 5 20 20\r\n");
    WriteFileAtomically("my photo.json", R"({"image": {"height": 20, "width": 40}, "annotation":
        [{"category_id": 18, "iscrowd": 0, "bbox": [10, 5, 10, 15]}]})");
    WriteFileAtomically("list.txt", "my photo.png my photo.xml\n");
  }

  static AnnotatedDatum FirstRecord(const std::string& path) {
    const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
    database->Open(path, db::READ);
    AnnotatedDatum record;
    EXPECT_TRUE(
        record.ParseFromString(std::unique_ptr<db::Cursor>(database->NewCursor())->value()));
    return record;
  }
};

TEST_F(ConvertAnnosetTest, ReadsEachFormatAndEachSpellingOfAList) {
  const std::pair<std::string, std::string> lists[] = {
      {"xml", "my photo.png my photo.xml\n"},
      {"json", "image,annotation\r\n\"my photo.png\",\"my photo.json\"\r\n"},
      {"txt", "\n.\\my photo.png\t.\\my photo.txt"},
  };
  for (const auto& [format, list] : lists) {
    WriteFileAtomically("list.txt", list);
    Output(
        fmt::format("doppio convert_annoset --anno_type=detection --label_map_file=map.txt "
                    "--label_type={0} --min_dim=12 --max_dim=20 ./ list.txt {0}",
                    format));
    AnnotatedDatum record = FirstRecord(format);
    record.mutable_datum()->clear_data();
    EXPECT_EQ(record.ShortDebugString(),
              "datum { channels: 3 height: 10 width: 20 label: -1 encoded: false } type: BBOX "
              "annotation_group { group_label: 2 annotation { instance_id: 0 bbox { xmin: 0.25 "
              "ymin: 0.25 xmax: 0.5 ymax: 1 difficult: false } } }");
  }
}

TEST_F(ConvertAnnosetTest, StoresAnEmptyAnnotationButRefusesAMissingOne) {
  const std::string command =
      "doppio convert_annoset --label_map_file=map.txt --encoded . list.txt db";
  WriteFileAtomically("list.txt", "my photo.png none.xml\nmy photo.png my photo.xml");
  const Outcome missing = Shell(command);
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasAll("list.txt:1", "none.xml"));
  WriteFileAtomically("none.xml", "<annotation/>");
  Output(command);
  EXPECT_EQ(FirstRecord("db").annotation_group_size(), 0);
  EXPECT_EQ(FirstRecord("db").datum().data(), ReadFile("my photo.png"));
}

TEST_F(ConvertAnnosetTest, RefusesABoxThatIsInNoObject) {
  WriteFileAtomically("my photo.xml", "<annotation>\n<Object><bndbox/></Object></annotation>");
  EXPECT_THAT(Shell("doppio convert_annoset --label_map_file=map.txt . list.txt db").err,
              HasAll("error: ", "my photo.xml:2: this <bndbox> is in <Object>"));
}

TEST_F(ConvertAnnosetTest, RefusesBoxesInAnotherConvention) {
  const std::string image = R"({"image": {"height": 20, "width": 40}, )";
  const std::string cases[][3] = {
      {"txt", "2 10 5 8 10", "ends before it starts"},
      {"json", R"({"image": {"id": 1}, "annotation": [{"image_id": 2}]})", "a box of the image 2"},
      {"txt", "2 0.2 0.2 0.3 0.4", "fractions of the image"},
      {"txt", "10 5 20 20 2", "ends before it starts"},
      {"json", image + R"("annotations": [{"category_id": 18, "bbox": [30, 5, 38, 15]}]})",
       "far outside"},
      {"json", image + R"("objects": [{"bbox": [0, 0, 8, 8]}]})", "under \"objects\""},
      {"json", R"({"image": {"height": 40, "width": 20}})", "for an image 20 wide and 40 high"},
  };
  WriteFileAtomically("list.txt", "my photo.png boxes.any");
  for (const auto& [format, boxes, message] : cases) {
    WriteFileAtomically("boxes.any", boxes);
    const Outcome outcome = Shell(
        "doppio convert_annoset --label_map_file=map.txt . list.txt db --label_type=" + format);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasAll("boxes.any: ", message));
  }
  WriteFileAtomically("boxes.any", "2 -1 0 42 21\n2 5 5 5 5");
  Output("doppio convert_annoset --anno_type=detection --label_type=txt . list.txt db");
}

TEST_F(ConvertAnnosetTest, NamesThePlaceOfAMistake) {
  const std::pair<std::string, std::string> cases[] = {
      {"s/dog/dogs/", R"(xml:4: the label map has no class "dogs". Did you mean "dog"?)"},
      {"s/20.0/2o/", R"(xml:4: xmax is "2o")"},
      {"s,</size>,</sise>,", "xml:3: it is not XML"},
      {"s/annotation/page/", "it has no <annotation>"},
  };
  for (const auto& [edit, message] : cases) {
    WriteFileAtomically("my photo.xml", kVocAnnotation);
    const Outcome outcome = Shell(fmt::format(
        "sed -i '{}' *.xml; doppio convert_annoset --label_map_file=map.txt . list.txt db", edit));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasAll(message));
  }
}

TEST_F(ConvertAnnosetTest, GetImageSizeWritesANameAndASize) {
  EXPECT_EQ(Output("doppio get_image_size . list.txt sizes && cat sizes"), "\"my photo\" 20 40\n");
  EXPECT_EQ(Shell("doppio get_image_size . list.txt list.txt").status, 1);
  EXPECT_EQ(ReadFile("list.txt"), "my photo.png my photo.xml\n");
}

}  // namespace
}  // namespace caffe
