#include "base/check.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_library.hpp"

namespace caffe {
namespace {

Hdf5Handle MakingParentGroups() {
  const hid_t properties = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(properties, 1);
  return Hdf5Handle(properties);
}

// With no time stamps, the same contents make the same file.
Hdf5Handle WithoutTimes(hid_t kind) {
  const hid_t properties = H5Pcreate(kind);
  H5Pset_obj_track_times(properties, false);
  return Hdf5Handle(properties);
}

}  // namespace

Hdf5Writer::Hdf5Writer(const std::string& path)
    : path_(path), atomic_file_(std::make_unique<AtomicFile>(path)) {
  const Hdf5Lock lock;
  file_ = std::make_unique<Hdf5Handle>(
      H5Fcreate(atomic_file_->temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  DOPPIO_REQUIRE(file_->valid(), "{}: cannot write the file: {}.", path, Hdf5Failure());
}

Hdf5Writer::~Hdf5Writer() = default;

void Hdf5Writer::MakeGroup(const std::string& name) {
  const Hdf5Lock lock;
  if (Hdf5KindOf(*file_, name) == H5I_GROUP) {
    return;
  }
  const Hdf5Handle links = MakingParentGroups();
  const Hdf5Handle group(
      H5Gcreate2(file_->id(), name.c_str(), links.id(), H5P_DEFAULT, H5P_DEFAULT));
  DOPPIO_REQUIRE(group.valid(), "{}: cannot make the group \"{}\": {}.", path_, name,
                 Hdf5Failure());
}

void Hdf5Writer::Write(const std::string& name, const Tensor& tensor) {
  const Tensor plain = tensor.To(tensor.type());
  const Hdf5Lock lock;
  WriteDataset(name, Hdf5TypeOf(plain.type()), plain.shape(), plain.raw_data());
}

void Hdf5Writer::WriteInt(const std::string& name, int value) {
  Write(name, Tensor::Full({1}, ElementType::kInt32, value));
}

void Hdf5Writer::WriteString(const std::string& name, const std::string& text) {
  const Hdf5Lock lock;
  const Hdf5Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), text.size() + 1);
  WriteDataset(name, type.id(), Shape(), text.c_str());
}

void Hdf5Writer::WriteDataset(const std::string& name, int64_t type, const Shape& shape,
                              const void* data) {
  const Hdf5Handle space = Hdf5SpaceOf(shape);
  const Hdf5Handle links = MakingParentGroups();
  const Hdf5Handle creation = WithoutTimes(H5P_DATASET_CREATE);
  const Hdf5Handle dataset(H5Dcreate2(file_->id(), name.c_str(), type, space.id(), links.id(),
                                      creation.id(), H5P_DEFAULT));
  DOPPIO_REQUIRE(dataset.valid() &&
                     H5Dwrite(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0 &&
                     H5Dflush(dataset.id()) >= 0,
                 "{}: cannot write the dataset \"{}\": {}.", path_, name, Hdf5Failure());
}

void Hdf5Writer::Commit() {
  {
    const Hdf5Lock lock;
    DOPPIO_REQUIRE(H5Fflush(file_->id(), H5F_SCOPE_LOCAL) >= 0 && file_->Close(),
                   "{}: cannot write the file: {}.", path_, Hdf5Failure());
  }
  atomic_file_->Commit();
}

}  // namespace caffe
