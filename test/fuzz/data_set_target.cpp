// The folders of images and labels that `doppio finetune` reads.
#include "base/check.hpp"
#include "finetune/task.hpp"
#include "test/fuzz/folder_input.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

int RunDataSet(const std::string& input) {
  return CountAccepting({[&] {
    const FolderFiles files = Unpacked(input);
    const std::filesystem::path folder = FuzzFolder(files);
    // The file "given" names a file to give in the place of the folder.
    const auto given = files.find("given");
    const bool gives_a_file = given != files.end() && files.count(given->second) > 0;
    const std::string path = gives_a_file ? folder / given->second : folder;
    const std::unique_ptr<Task> task = KindOfTask(path, "").read(path);
    task->SizeFor(224);
  }});
}

// Formats are told by content, so a PGM file in text passes under any name. No two are the same.
std::string NumberedImage(int number) { return fmt::format("P2 2 2 255 {} 1 2 3", number); }

// Each of `patterns` is a path and the contents of five files, with {0} for the file's number.
// Without contents, they are images.
std::string DataSetOf(FolderFiles files, const FolderFiles& patterns) {
  for (const auto& [path, contents] : patterns) {
    for (int i = 0; i < 5; ++i) {
      const std::string image = NumberedImage(static_cast<int>(files.size()));
      files[fmt::format(fmt::runtime(path), i)] =
          contents.empty() ? image : fmt::format(fmt::runtime(contents), i);
    }
  }
  return Packed(files);
}

Inputs ClassificationSeeds() {
  const std::string table =
      "id,label,split\n0,cat,train\n1,dog,train\n2,cat,train\n3,dog,val\n4,\"cat\",test";
  const std::string list = "0.png cat\n1.png dog\n2.png cat\n3.png dog\ncat,4.png";
  return {
      DataSetOf({}, {{"cat/{0}.png", ""}, {"dog/{0}.jpg", ""}}),
      DataSetOf({{"val/cat/a.png", NumberedImage(50)}, {"val/dog/a.png", NumberedImage(51)}},
                {{"train/cat/{0}.png", ""}, {"train/dog/{0}.png", ""}}),
      DataSetOf({{"labels.csv", table}}, {{"train_images/{0}.png", ""}}),
      DataSetOf({{"train.txt", list}, {"given", "train.txt"}}, {{"{0}.png", ""}}),
      DataSetOf({{"train.tsv", "file\tclass\n0.png\t0\n1.png\t1\n2.png\t0"},
                 {"val.txt", "images\\3.png 1\n4.png 0"},
                 {"classes.txt", "cat\ndog"}},
                {{"images/{0}.png", ""}}),
  };
}

Inputs DetectionSeeds() {
  const std::string coco =
      R"({"categories": [{"id": 7, "name": "dog"}, {"id": "8"}], "images": [)"
      R"({"id": 1, "file_name": "0.png", "height": 2, "width": "2"}, {"id": 2, "file_name": "1.png"},)"
      R"({"id": 3, "file_name": "2.png"}], "annotations": [)"
      R"({"image_id": 1, "category_id": 7, "bbox": [0, 0, 1, 1], "iscrowd": 0},)"
      R"({"image_id": 2, "category_id": 7.0, "bbox": [0, 1, 2, 1]},)"
      R"({"image_id": 3, "category_id": 7, "bbox": [0.5, 0, 2, 1]}]})";
  const std::string voc =
      "<annotation><size><height>2</height><width>2</width></size><object><name>dog</name>"
      "<difficult>0</difficult><bndbox><xmin>0</xmin><ymin>0</ymin><xmax>2</xmax><ymax>2</ymax>"
      "</bndbox></object></annotation>";
  const std::string yolo = "0 0.5 0.5 1 1\n1 0.5 0.5 1 1 1 0.5";
  return {
      DataSetOf({{"annotations/instances.json", coco}}, {{"images/{0}.png", ""}}),
      DataSetOf({{"train.json", coco}, {"val.json", coco}, {"given", "train.json"}},
                {{"train/{0}.png", ""}, {"val/{0}.png", ""}}),
      DataSetOf({{"ImageSets/Main/train.txt", "0\n1\n2"}, {"ImageSets/Main/val.txt", "3\n4"}},
                {{"JPEGImages/{0}.jpg", ""}, {"Annotations/{0}.xml", voc}}),
      DataSetOf({{"obj.names", "cat\ndog"}}, {{"{0}.png", ""}, {"{0}.txt", yolo}}),
      DataSetOf({{"data.yaml", "nc: 2\nnames: [cat, 'dog']\ntrain: ./images\nkpt_shape: [1, 2]"}},
                {{"images/{0}.png", ""}, {"labels/{0}.txt", yolo}}),
      DataSetOf({{"data.yaml", "names:\n  0: cat\n  1: dog\ntrain: [a.txt]\nval: b.txt\ntest:"},
                 {"a.txt", "images/0.png\nimages/1.png\nC:\\images\\2.png"},
                 {"b.txt", "./images/3.png"},
                 {"given", "data.yaml"}},
                {{"images/{0}.png", ""}, {"labels/{0}.txt", yolo}}),
  };
}

Inputs SegmentationSeeds() {
  const std::string colours = "P3 2 2 255 0 0 0 0 0 0 128 0 0 128 0 0";
  return {
      DataSetOf({}, {{"images/{0}.jpg", ""}, {"masks/{0}.png", "P2 2 2 255 0 1 255 2"}}),
      DataSetOf({{"classes.txt", "0 sky\n100 road\n200 car"}},
                {{"img/{0}.png", ""}, {"gt/{0}_mask.png", "P2 2 2 255 0 100 200 0"}}),
      DataSetOf({{"class_dict.csv", "name,r,g,b\nsky,0,0,0\nroad,128,0,0"},
                 {"train.txt", "0\n1\n2"},
                 {"val.txt", "3\n4"}},
                {{"images/{0}.png", ""}, {"labels/{0}_L.png", colours}}),
      DataSetOf({{"val/images/a.png", NumberedImage(50)}, {"val/masks/a.png", colours}},
                {{"train/images/{0}.png", ""}, {"train/masks/{0}.png", colours}}),
  };
}

Inputs DataSetSeeds() {
  return Joined({ClassificationSeeds(), DetectionSeeds(), SegmentationSeeds()});
}

}  // namespace

FuzzTarget DataSetTarget() {
  return {"data_sets", RunDataSet, DataSetSeeds, nullptr, /*is_text=*/true};
}

}  // namespace caffe
