// Data sets as people lay them out. Every image is 80 wide and 40 high.
#include <string>
#include <vector>

#include <fmt/format.h>
#include <glog/logging.h>

#include "finetune/detection/data_set.hpp"
#include "test/detection/files.hpp"

namespace caffe::detection {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Warnings : public google::LogSink {
 public:
  Warnings() { google::AddLogSink(this); }
  ~Warnings() override { google::RemoveLogSink(this); }

  void send(google::LogSeverity, const char*, const char*, int, const google::LogMessageTime&,
            const char* message, size_t length) override {
    text += std::string(message, length) + "\n";
  }

  std::string text;
};

// For each image, as in "train/a.png cat 8,10,40,30".
std::vector<std::string> Described(const Instances& instances) {
  const std::string root = std::filesystem::canonical(ScratchPath());
  std::vector<std::string> lines;
  for (const auto& [path, annotations] : instances.images) {
    lines.push_back(path.substr(root.size() + 1));
    for (const auto& [label, corners, is_crowd] : annotations.objects) {
      lines.back() += fmt::format(" {}{} {:.0f}", is_crowd ? "crowd of " : "",
                                  instances.class_names[label], fmt::join(corners, ","));
    }
  }
  return lines;
}

BoxDataSet ReadSet(const std::string& name = "") {
  EXPECT_TRUE(IsBoxDataSet(ScratchPath(name)));
  return ReadBoxDataSet(ScratchPath(name));
}

// Each image has one box.
std::string Coco(const std::vector<std::string>& names, const std::string& box = "8, 10, 32, 20",
                 int category = 18) {
  std::vector<std::string> images;
  std::vector<std::string> objects;
  for (const std::string& name : names) {
    objects.push_back(fmt::format(R"({{"image_id": {}, "category_id": {}, "bbox": [{}]}})",
                                  images.size(), category, box));
    images.push_back(fmt::format(R"({{"id": {}, "file_name": {:?}, "width": 80, "height": 40}})",
                                 images.size(), name));
  }
  return fmt::format(R"({{"images": [{}], "annotations": [{}], "categories":
                         [{{"id": 18, "name": "dog"}}, {{"id": 3, "name": "cat"}}]}})",
                     fmt::join(images, ","), fmt::join(objects, ","));
}

std::string Voc(const std::string& name, const std::string& more = "", int xmax = 40) {
  return fmt::format(
      "<annotation><size><width>80</width><height>40</height></size><object><name>{}</name>{}"
      "<bndbox><xmin>8</xmin><ymin>10</ymin><xmax>{}</xmax><ymax>30</ymax></bndbox></object>"
      "</annotation>",
      name, more, xmax);
}

void PutImages(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    PutImage(name);
  }
}

TEST(CocoSet, ReadsCocosOwnLayoutFromTheFolderOrTheFile) {
  PutImages({"train2017/1.jpg", "train2017/2.jpg", "val2017/1.jpg", "test2017/1.jpg"});
  Put("annotations/instances_train2017.json", Coco({"1.jpg", "2.jpg"}));
  Put("annotations/instances_val2017.json", "\xEF\xBB\xBF" + Coco({"1.jpg"}, "0, 0, 9, 9"));
  Put("annotations/person_keypoints_train2017.json", Coco({"1.jpg"}));
  for (const char* path : {"", "annotations/instances_train2017.json"}) {
    const Warnings warnings;
    const BoxDataSet set = ReadSet(path);
    EXPECT_THAT(set.training.class_names, ElementsAre("cat", "dog"));
    EXPECT_THAT(Described(set.training),
                ElementsAre("train2017/1.jpg dog 8,10,40,30", "train2017/2.jpg dog 8,10,40,30"));
    EXPECT_THAT(Described(set.validation), ElementsAre("val2017/1.jpg dog 0,0,9,9"));
    EXPECT_THAT(warnings.text, HasSubstr("instances_train2017.json: no box has the class \"cat\""));
  }
}

TEST(CocoSet, MatchesTheClassesOfRoboflowsFilesByName) {
  PutImages({"train/a.png", "valid/a.png", "valid/empty.png"});
  Put("train/_annotations.coco.json", Coco({"a.png"}));
  Put("valid/_annotations.coco.json", R"({
    "categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "dog"}],
    "images": [{"id": 0, "file_name": "a.png"}, {"id": 1, "file_name": "empty.png"}],
    "annotations": [{"image_id": 0, "category_id": 1, "bbox": [1, 2, 3, 4]},
                    {"image_id": 0, "category_id": 1, "bbox": [5, 5, 9, 9], "iscrowd": 1}]})");
  EXPECT_THAT(Described(ReadSet().validation),
              ElementsAre("valid/a.png dog 1,2,4,6 crowd of dog 5,5,14,14", "valid/empty.png"));
}

TEST(CocoSet, HoldsOutImagesOfALoneFileWithAnotherMachinesPaths) {
  std::vector<std::string> names;
  for (int i = 0; i < 10; ++i) {
    PutImage(fmt::format("images/{}.png", i));
    names.push_back(fmt::format("C:\\upload\\{}.png", i));
  }
  Put("result.json", Coco(names));
  // An earlier run, inside the data.
  Put("run/solver.prototxt", "");
  Put("run/train.json", Coco({"gone.png"}));
  const BoxDataSet set = ReadSet();
  EXPECT_EQ(set.training.images.size(), 8);
  EXPECT_EQ(set.validation.images.size(), 2);
  const Instances again = ReadInstances(Put("run/val.json", InstancesAsJson(set.validation)));
  EXPECT_EQ(Described(again), Described(set.validation));
}

TEST(CocoSet, UsesEachImageOnce) {
  PutImages({"images/a.png", "images/b.png"});
  Put("annotations.json", Coco({"a.png", "b.png"}));
  Put("annotations_old.json", Coco({"a.png"}));
  Put("val.json", Coco({"b.png"}));
  const Warnings warnings;
  const BoxDataSet set = ReadSet();
  EXPECT_THAT(Described(set.training), ElementsAre("images/a.png dog 8,10,40,30"));
  EXPECT_THAT(Described(set.validation), ElementsAre("images/b.png dog 8,10,40,30"));
  EXPECT_THAT(warnings.text, HasSubstr("Not training on 1 image that the validation set has"));
  Put("annotations_old.json", Coco({"a.png"}, "0, 0, 9, 9"));
  EXPECT_THAT([] { ReadSet(); }, FailsWith("a.png", "annotations.json", "annotations_old.json"));
}

TEST(CocoSet, RefusesTwoFoldersOfTheSameNames) {
  PutImages({"depth/a.png", "depth/b.png", "rgb/a.png", "rgb/b.png"});
  Put("instances.json", Coco({"a.png", "b.png"}));
  EXPECT_THAT([] { ReadSet(); }, FailsWith("instances.json", "depth or rgb"));
  std::filesystem::rename(ScratchPath("rgb"), ScratchPath("images"));
  EXPECT_THAT(Described(ReadSet().training), ElementsAre(testing::StartsWith("images/")));
}

TEST(CocoSet, NamesWhatIsWrong) {
  PutImages({"train/a.png", "train/b.png", "val/a.png"});
  PutImage("val/tall.png", 80, 40);
  Put("instances_train.json", Coco({"a.png", "b.png"}));
  const std::pair<std::string, const char*> cases[] = {
      {Coco({"a.png"}, "8, 10, 32, 20", 4), "category_id 4"},
      {Coco({"a.png"}, "8, 10, 32, 20", 3), "\"cat\" has boxes for validation, but none"},
      {Coco({"a.png"}, "60, 10, 50, 20"), "far outside"},
      {Coco({"a.png"}, "81, 10, 4, 20"), "is outside the image"},
      {Coco({"a.png"}, "0.1, 0.2, 0.3, 0.4"), "in fractions"},
      {Coco({"a.png"}, "8, 10"), "needs a bbox"},
      {Coco({"a.png", "b.png"}), "val/b.png"},
      {Coco({"tall.png"}), "is 40 wide and 80 high"},
      {Coco({"a.png"}).substr(0, 60), "is not JSON"},
  };
  for (const auto& [text, cause] : cases) {
    Put("instances_val.json", text);
    EXPECT_THAT([] { ReadSet(); }, FailsWith("instances_val.json", cause));
  }
}

TEST(YoloSet, ReadsPartsAboveOrBelowTheImages) {
  for (const char* pattern : {"above/{1}/{0}/{2}", "below/{0}/{1}/{2}"}) {
    const auto path = [&](const char* kind, const char* part, const char* name) {
      return fmt::format(fmt::runtime(pattern), kind, part, name);
    };
    PutImages({path("images", "train", "a b.JPG"), path("images", "train", "bare.png"),
               path("images", "train", "empty.png"), path("images", "valid", "a.png")});
    Put(path("images", "train", "._a b.JPG"), "litter");
    Put(path("labels", "train", "a b.txt"),
        "1 0.3 0.5 0.4 0.5\r\n0 0.1 0.1 0.5 0.2 0.3 0.9\r\n\r\n");
    Put(path("labels", "train", "empty.txt"), "");
    Put(path("labels", "valid", "a.txt"), "1 0.85 0.5 0.4 0.5");
    const std::string root(pattern, 5);
    Put(root + "/data.yaml", root == "above" ? "names: [cat, dog]" : "names:\n  1: dog\n  0: cat");
    const Warnings warnings;
    const BoxDataSet set = ReadSet(root);
    EXPECT_THAT(
        Described(set.training),
        ElementsAre(path("images", "train", "a b.JPG dog 8,10,40,30 cat 8,4,40,36"),
                    path("images", "train", "bare.png"), path("images", "train", "empty.png")));
    EXPECT_THAT(Described(set.validation),
                ElementsAre(path("images", "valid", "a.png dog 52,10,80,30")));
    EXPECT_THAT(warnings.text, HasSubstr("a.txt: a box reaches a little outside its image"));
    EXPECT_EQ(Described(ReadSet(root + "/data.yaml").training), Described(set.training));
  }
}

TEST(YoloSet, ReadsDarknetsLayout) {
  PutImages({"obj/a.png", "obj/b.png"});
  Put("obj/a.txt", "1 0.3 0.5 0.4 0.5");
  Put("obj/b.txt", "1 0.3 0.5 0.4 0.5");
  Put("train.txt", "data/obj/b.png\n");
  Put("valid.txt", "data/obj/a.png\n");
  EXPECT_THAT(Described(ReadSet().validation), ElementsAre("obj/a.png 1 8,10,40,30"));
  Put("obj.names", "cat\r\nhot dog\r\n");
  EXPECT_THAT(Described(ReadSet().training), ElementsAre("obj/b.png hot dog 8,10,40,30"));
}

// Each has a box of the class 0.
void PutYoloImages(const std::vector<std::string>& stems) {
  for (const std::string& stem : stems) {
    PutImage("images/" + stem + ".png");
    Put("labels/" + stem + ".txt", "0 0.3 0.5 0.4 0.5");
  }
}

TEST(YoloSet, ListsTellNamesakesApartByTheirFolders) {
  PutYoloImages({"seq1/0001", "seq2/0001"});
  Put("train.txt", "/old/images/seq2/0001.png\n");
  Put("val.txt", "seq1\\0001\n");
  const BoxDataSet set = ReadSet();
  EXPECT_THAT(Described(set.training), ElementsAre("images/seq2/0001.png 0 8,10,40,30"));
  EXPECT_THAT(Described(set.validation), ElementsAre("images/seq1/0001.png 0 8,10,40,30"));
  Put("val.txt", "0001\n");
  EXPECT_THAT([] { ReadSet(); }, FailsWith("val.txt:1", "seq1/0001.png", "seq2/0001.png"));
}

TEST(YoloSet, FollowsTheSplitOfItsSettings) {
  PutYoloImages({"day1/a", "day2/a", "day3/a"});
  Put("first.txt", "./images/day1/a.png\n");
  Put("second.txt", "./images/day2/a.png\n");
  for (const char* split : {"train: /old/set/images/day1\nval: /old/set/images/day2/",
                            "train: [../images/day1]\nval: images/day2\ntest: images/day3",
                            "train: images/day1\nval: images/day1\ntest: images/day2",
                            "train: first.txt\nval: second.txt"}) {
    Put("data.yaml", std::string("names: [cat]\n") + split);
    const BoxDataSet set = ReadSet();
    EXPECT_THAT(Described(set.training), ElementsAre("images/day1/a.png cat 8,10,40,30")) << split;
    EXPECT_THAT(Described(set.validation), ElementsAre("images/day2/a.png cat 8,10,40,30"))
        << split;
  }
  Put("data.yaml", "names: [cat]\ntrain: images\nval: images/gone");
  const Warnings warnings;
  EXPECT_EQ(ReadSet().training.images.size(), 2);
  EXPECT_THAT(warnings.text, HasSubstr("data.yaml: ignoring \"val: images/gone\""));
}

TEST(YoloSet, KeepsNumbersThatArePartOfNames) {
  PutYoloImages({"a", "b"});
  for (const auto& [first, second] :
       {std::pair("2 euro", "1 euro"), {"Boeing 737", "Airbus 320"}, {"cola", "7 up"}}) {
    Put("classes.txt", fmt::format("{}\n{}\n", first, second));
    EXPECT_THAT(ReadSet().training.class_names, ElementsAre(first, second));
  }
}

TEST(YoloSet, NamesWhatIsWrong) {
  PutImages({"images/a.png", "images/b.png"});
  Put("classes.txt", "cat\ndog\n");
  Put("labels/a.txt", "1 0.3 0.5 0.4 0.5");
  const std::pair<const char*, const char*> cases[] = {
      {"2 0.3 0.5 0.4 0.5", "classes.txt names only the classes 0 to 1"},
      {"1 0.9 0.5 0.6 0.5", "far outside"},
      {"1 24 20 32 20", "fractions of the image"},
      {"dog 0.3 0.5 0.4 0.5", "\"dog\" is not a number"},
      {"1 0.3 0.5 0.4", "a line must have"},
  };
  for (const auto& [line, cause] : cases) {
    Put("labels/b.txt", std::string("0 0.5 0.5 1 1\n") + line);
    EXPECT_THAT([] { ReadSet(); }, FailsWith("labels/b.txt:2: ", cause));
  }
  Put("labels/b.txt", "");
  Put("labels/gone.txt", "1 0.3 0.5 0.4 0.5");
  EXPECT_THAT([] { ReadSet(); }, FailsWith("gone.txt: its image is missing"));
}

TEST(VocSet, ReadsVocsOwnLayout) {
  PutImages({"VOC2012/JPEGImages/a.jpg", "VOC2012/JPEGImages/b.jpg", "VOC2012/JPEGImages/c.jpg",
             "VOC2012/JPEGImages/unlisted.jpg", "VOC2012/SegmentationClass/a.png"});
  Put("VOC2012/Annotations/a.xml", Voc("dog"));
  Put("VOC2012/Annotations/b.xml", Voc("dog"));
  Put("VOC2012/Annotations/c.xml", Voc("cat", "<difficult>1</difficult>"));
  Put("VOC2012/Annotations/unlisted.xml", Voc("dog"));
  Put("VOC2012/ImageSets/Main/trainval.txt", "a\nb\nc\n");
  Put("VOC2012/ImageSets/Main/val.txt", "b\n");
  Put("VOC2012/ImageSets/Main/dog_val.txt", "a 1\n");
  Put("VOC2012/ImageSets/Main/train_val.txt", "b -1\n");
  Put("VOC2012/ImageSets/Segmentation/val.txt", "a\n");
  const BoxDataSet set = ReadSet();
  EXPECT_THAT(Described(set.training),
              ElementsAre("VOC2012/JPEGImages/a.jpg dog 8,10,40,30",
                          "VOC2012/JPEGImages/c.jpg crowd of cat 8,10,40,30"));
  EXPECT_THAT(Described(set.validation), ElementsAre("VOC2012/JPEGImages/b.jpg dog 8,10,40,30"));
  Put("VOC2012/ImageSets/Main/val.txt", "b\ngone\n");
  EXPECT_THAT([] { ReadSet(); }, FailsWith("val.txt:2: ", "\"gone\""));
}

TEST(VocSet, RefusesOldAnnotationsThatDiffer) {
  PutImages({"JPEGImages/a.jpg", "JPEGImages/b.jpg"});
  for (const char* file : {"Annotations/a.xml", "Annotations/b.xml", "Annotations_old/a.xml"}) {
    Put(file, Voc("dog"));
  }
  const BoxDataSet set = ReadSet();
  EXPECT_EQ(set.training.images.size() + set.validation.images.size(), 2);
  Put("Annotations_old/a.xml", Voc("dog", "", 50));
  EXPECT_THAT([] { ReadSet(); }, FailsWith("Annotations/a.xml", "Annotations_old/a.xml"));
}

TEST(VocSet, ReadsFilesBesideTheImagesAndNamesWhatIsWrong) {
  PutImages({"train/a.png", "train/b.png", "train/c.png", "train/bare.png", "test/a.png"});
  Put("train/a.XML", Voc("sheep"));
  Put("train/b.png.xml", Voc("sheep"));
  Put("train/c.xml", Voc("shep"));
  Put("test/a.xml", Voc("sheep", "", 50));
  const Warnings warnings;
  EXPECT_THAT(Described(ReadSet().validation), ElementsAre("test/a.png sheep 8,10,50,30"));
  EXPECT_THAT(warnings.text, HasSubstr("c.xml: the class \"shep\" has only one box to train on. "
                                       "Did you mean \"sheep\"?"));
  EXPECT_THAT(warnings.text, HasSubstr("train/bare.png"));
  Put("classes.txt", "sheep\n");
  EXPECT_THAT([] { ReadSet(); }, FailsWith("c.xml: the class \"shep\" is not in"));
  Put("train/c.xml", Voc("sheep", "", 200));
  Put("train/a.png", "damaged");
  EXPECT_THAT([] { ReadSet(); }, FailsWith("2 problems", "c.xml", "far outside", "train/a.png"));
  Put("test/b.xml", Voc("sheep"));
  EXPECT_THAT([] { ReadSet(); }, FailsWith("test/b.xml: its image is missing"));
}

TEST(BoxSet, OtherTasksDataIsNotTakenForIt) {
  PutImages(
      {"classes/cats/a.png", "classes/dogs/b.png", "masks/images/a.png", "masks/labels/a.png"});
  Put("classes/cats/a.txt", "A cat on a mat, at 5.30 in the evening.");
  Put("classes/annotations.json", R"({"images": 2})");
  Put("classes/notes.xml", "<notes/>");
  Put("masks/classes.txt", "background\ncat\n");
  EXPECT_FALSE(IsBoxDataSet(ScratchPath("classes")));
  EXPECT_FALSE(IsBoxDataSet(ScratchPath("masks")));
  EXPECT_THAT([] { ReadBoxDataSet(ScratchPath("masks")); }, FailsWith("masks: it has no boxes"));
}

}  // namespace
}  // namespace caffe::detection
