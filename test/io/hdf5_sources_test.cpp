// Datasets whose values are in other files.
#include <filesystem>
#include <functional>

#include "io/arrays/hdf5_library.hpp"
#include "io/hdf5.hpp"
#include "io/weights/weights.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

void WriteSource(const std::string& dataset, int64_t rows) {
  Hdf5Writer writer(ScratchPath("part.h5"));
  writer.Write(dataset, Tensor::Full({rows}, ElementType::kFloat32, 7));
  writer.Commit();
}

// Its dataset "x" has two rows, which `place` gives a source.
void WriteHolder(const std::string& name, const std::function<void(hid_t, hid_t)>& place) {
  const Hdf5Handle file(H5Fcreate(ScratchPath(name).c_str(), H5F_ACC_TRUNC, 0, 0));
  const Hdf5Handle space = Hdf5SpaceOf({2});
  const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  place(creation.id(), space.id());
  H5Dclose(H5Dcreate2(file.id(), "x", H5T_NATIVE_FLOAT, space.id(), 0, creation.id(), 0));
}

void WriteVirtual(const std::string& name, const char* source, bool as_slice = false) {
  WriteHolder(name, [&](hid_t creation, hid_t space) {
    const hsize_t start = 0;
    const hsize_t count = 2;
    if (as_slice) {
      H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &count, nullptr);
    }
    H5Pset_virtual(creation, space, source, "x", space);
  });
}

float LastRowOf(const std::string& name) {
  const Tensor row = Tensor::Empty({1}, ElementType::kFloat32);
  Hdf5Reader(ScratchPath(name)).Dataset("x").ReadRows(1, row);
  return row.data<float>()[0];
}

TEST(Hdf5Sources, OfAVirtualDatasetMustBeWhole) {
  WriteVirtual("whole.h5", "part.h5");
  WriteVirtual("slice.h5", "part.h5", true);
  WriteVirtual("moved.h5", "/elsewhere/part.h5");
  WriteVirtual("nested.h5", "whole.h5");
  for (const char* name : {"whole.h5", "slice.h5", "moved.h5", "nested.h5"}) {
    const auto read = [&] { return LastRowOf(name); };
    WriteSource("x", 2);
    EXPECT_EQ(read(), 7);
    WriteSource("x", 1);
    EXPECT_THAT(read, FailsWith(name, "part.h5", "smaller"));
    WriteSource("y", 2);
    EXPECT_THAT(read, FailsWith(name, "part.h5", "cannot open the dataset"));
    ScratchFile("part.h5", "text");
    EXPECT_THAT(read, FailsWith(name, "part.h5", "cannot open the file"));
    std::filesystem::remove(ScratchPath("part.h5"));
    EXPECT_THAT(read, FailsWith(name, "part.h5, which is missing"));
  }
}

TEST(Hdf5Sources, ARawFileMustBeWhole) {
  const std::string raw = ScratchFile("raw", std::string(8, '\0'));
  WriteHolder("a.h5", [&](hid_t creation, hid_t space) {
    H5Pset_external(creation, raw.c_str(), 0, H5F_UNLIMITED);
  });
  EXPECT_EQ(LastRowOf("a.h5"), 0);
  std::filesystem::resize_file(raw, 7);
  EXPECT_THAT([] { LastRowOf("a.h5"); }, FailsWith("raw, which is cut short"));
}

TEST(Hdf5Sources, ABrokenLinkIsNamed) {
  const std::string path = ScratchPath("a.h5");
  {
    const Hdf5Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, 0, 0));
    H5Gclose(H5Gcreate2(file.id(), "data", 0, 0, 0));
    H5Lcreate_external("absent.h5", "x", file.id(), "data/conv", 0, 0);
  }
  EXPECT_THAT([&] { Hdf5Reader(path).Dataset("data/conv"); }, FailsWith("a broken link"));
  EXPECT_THAT([&] { ReadWeights(path); }, FailsWith("\"data/conv\" is a broken link"));
}

}  // namespace
}  // namespace caffe
