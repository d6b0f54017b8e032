// Data sets as people lay them out. No image is decoded, so the files are empty.
#include "finetune/classification/labelled_images.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

void PutFiles(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    create_directories(Path(ScratchPath(name)).parent_path());
    ScratchFile(name, "");
  }
}

// For each image, as in "train/a.png cat", after "val: " if it is held out.
std::vector<std::string> Labels(const std::string& data = "") {
  const size_t root = std::filesystem::canonical(ScratchPath()).native().size() + 1;
  const LabelledImages images = ReadLabelledImages(ScratchPath(data));
  std::vector<std::string> lines;
  for (const LabelledImage& image : images.training) {
    lines.push_back(image.path.substr(root) + " " + image.class_name);
  }
  for (const LabelledImage& image : images.validation) {
    lines.push_back("val: " + image.path.substr(root) + " " + image.class_name);
  }
  return lines;
}

TEST(LabelledImages, AListGoesBeforeTheFoldersBesideIt) {
  PutFiles({"train_images/1.jpg", "train_images/b.jpg", "train_images/c.png", "test_images/1.jpg",
            "test_images/d.jpg"});
  for (const char* list : {"image_id,label\n1.jpg,cat\nb.jpg,dog\nc.png,dog\n",
                           "id,breed\n1,cat\nb,dog\nc,dog\n", "breed;id\ndog;b\ncat;1\ndog;c\n"}) {
    ScratchFile("train.csv", list);
    EXPECT_THAT(Labels(),
                testing::UnorderedElementsAre("train_images/1.jpg cat", "train_images/b.jpg dog",
                                              "train_images/c.png dog"))
        << list;
  }
  ScratchFile("train.csv", "id,breed\n1,cat\nb,dog\nd,dog\n");
  EXPECT_THAT([] { Labels(); }, FailsWith("train.csv:4", "no image \"d\""));
}

TEST(LabelledImages, FindsImagesInAnyFolderBelowTheList) {
  PutFiles({"part_1/a.jpg", "part_1/b.jpg", "part_2/c.jpg"});
  ScratchFile("labels.csv", "image,label\na.jpg,cat\nb.jpg,dog\nc.jpg,cat\n");
  EXPECT_THAT(Labels(), ElementsAre("part_1/a.jpg cat", "part_1/b.jpg dog", "part_2/c.jpg cat"));
  PutFiles({"part_2/a.jpg"});
  EXPECT_THAT([] { Labels(); }, FailsWith("labels.csv:2", "part_1/a.jpg", "part_2/a.jpg"));
}

TEST(LabelledImages, FoldersGoBeforeATableOfSomethingElse) {
  PutFiles({"cat/a.jpg", "dog/b.jpg"});
  for (const char* table : {"file,text\ncat/a.jpg,A cat\ndog/b.jpg,A dog\n", "About this data\n",
                            "file,label\nx.jpg,one\ny.jpg,two\nz.jpg,two\n"}) {
    ScratchFile("metadata.csv", table);
    EXPECT_THAT(Labels(), ElementsAre("cat/a.jpg cat", "dog/b.jpg dog")) << table;
  }
}

TEST(LabelledImages, NoImageForValidationIsTrainedOn) {
  PutFiles({"a.jpg", "b.jpg", "c.jpg", "d.jpg"});
  ScratchFile("labels.csv", "a.jpg,cat\nb.jpg,dog\nc.jpg,dog\nd.jpg,dog\n");
  ScratchFile("val.csv", "./c.jpg,dog\n");
  EXPECT_THAT(Labels(), ElementsAre("a.jpg cat", "b.jpg dog", "d.jpg dog", "val: c.jpg dog"));
  ScratchFile("train.csv", "a.jpg,cat\nb.jpg,dog\nb.jpg,dog\n");
  EXPECT_THAT(Labels(), ElementsAre("a.jpg cat", "b.jpg dog", "val: c.jpg dog"));
  ScratchFile("val.csv", "b.jpg,cat\n");
  EXPECT_THAT([] { Labels(); }, FailsWith("b.jpg", "val.csv:1", "train.csv:2"));
}

TEST(LabelledImages, AListKeepsTheFolderForValidation) {
  PutFiles({"train/cat/a.jpg", "train/dog/b.jpg", "val/dog/c.jpg"});
  ScratchFile("labels.csv", "a.jpg,cat\nb.jpg,dog\nc.jpg,dog\n");
  EXPECT_THAT(Labels(),
              ElementsAre("train/cat/a.jpg cat", "train/dog/b.jpg dog", "val: val/dog/c.jpg dog"));
}

TEST(LabelledImages, RefusesAnUnknownSplit) {
  PutFiles({"a.jpg", "b.jpg"});
  ScratchFile("a.csv", "file,label,split\na.jpg,cat,train\nb.jpg,cat,Test\n");
  EXPECT_THAT(Labels("a.csv"), ElementsAre("a.jpg cat", "val: b.jpg cat"));
  ScratchFile("a.csv", "file,label,dataset\na.jpg,cat,flickr\nb.jpg,cat,own\n");
  EXPECT_THAT(Labels("a.csv"), ElementsAre("a.jpg cat", "b.jpg cat"));
  ScratchFile("a.csv", "file,label,split\na.jpg,cat,train\nb.jpg,cat,holdout\n");
  EXPECT_THAT([] { Labels("a.csv"); }, FailsWith("a.csv:3", "\"holdout\" is unknown"));
}

TEST(LabelledImages, PathsDoNotDependOnTheSpelling) {
  PutFiles({"pets/cat/a.jpg", "pets/dog/b.jpg"});
  ScratchFile("pets/a.txt", "cat/a.jpg cat\ndog/b.jpg dog\n");
  std::filesystem::create_directory_symlink("pets", ScratchPath("link"));
  for (const char* data : {"./pets", "pets/", "pets/cat/..", "link", "./link/a.txt"}) {
    EXPECT_THAT(Labels(data), ElementsAre("pets/cat/a.jpg cat", "pets/dog/b.jpg dog")) << data;
  }
}

}  // namespace
}  // namespace caffe
