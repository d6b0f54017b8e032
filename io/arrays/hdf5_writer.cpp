#include <vector>

#include "base/check.hpp"
#include "io/arrays/hdf5_library.hpp"
#include "io/atomic_file.hpp"
#include "io/hdf5.hpp"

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

// Bool is the enum that h5py has for it.
Hdf5Handle StoredTypeOf(const Tensor& tensor) {
  if (tensor.type() != ElementType::kBool) {
    return Hdf5Handle(H5Tcopy(Hdf5TypeOf(tensor.type())));
  }
  const hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
  for (const int8_t value : {0, 1}) {
    H5Tenum_insert(type, value != 0 ? "TRUE" : "FALSE", &value);
  }
  return Hdf5Handle(type);
}

// A dataset with no rows, and room for any number that are like `rows`.
hid_t MakeGrowingDataset(const Hdf5Handle& file, const std::string& name, const Tensor& rows) {
  constexpr int64_t kChunkElements = 1 << 14;
  std::vector<hsize_t> sizes(rows.shape().begin(), rows.shape().end());
  std::vector<hsize_t> limits = sizes;
  std::vector<hsize_t> chunk = sizes;
  sizes[0] = 0;
  limits[0] = H5S_UNLIMITED;
  chunk[0] = 1 + kChunkElements / (1 + rows.shape().count(1));
  const Hdf5Handle space(H5Screate_simple(rows.rank(), sizes.data(), limits.data()));
  const Hdf5Handle links = MakingParentGroups();
  const Hdf5Handle creation = WithoutTimes(H5P_DATASET_CREATE);
  H5Pset_chunk(creation.id(), rows.rank(), chunk.data());
  H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER);  // Filling a chunk would cache it.
  return H5Dcreate2(file.id(), name.c_str(), StoredTypeOf(rows).id(), space.id(), links.id(),
                    creation.id(), H5P_DEFAULT);
}

// Returns whether that succeeded.
bool AppendRows(const Hdf5Handle& dataset, const Tensor& rows) {
  std::vector<hsize_t> sizes(H5S_MAX_RANK);
  H5Sget_simple_extent_dims(Hdf5Handle(H5Dget_space(dataset.id())).id(), sizes.data(), nullptr);
  const std::vector<hsize_t> counts(rows.shape().begin(), rows.shape().end());
  std::vector<hsize_t> start(H5S_MAX_RANK);
  start[0] = sizes[0];
  sizes[0] += counts[0];
  if (H5Dset_extent(dataset.id(), sizes.data()) < 0) {
    return false;
  }
  const Hdf5Handle in_memory = Hdf5SpaceOf(rows.shape());
  const Hdf5Handle in_file(H5Dget_space(dataset.id()));
  H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, counts.data(), nullptr);
  return H5Dwrite(dataset.id(), StoredTypeOf(rows).id(), in_memory.id(), in_file.id(), H5P_DEFAULT,
                  rows.raw_data()) >= 0 &&
         H5Dflush(dataset.id()) >= 0;
}

// The same values, plain, and in float32 if they are halves or quantised.
Tensor InHdf5Type(const Tensor& tensor) {
  const bool foreign = tensor.type() == ElementType::kFloat16 ||
                       tensor.type() == ElementType::kBFloat16 || tensor.quantization() != nullptr;
  return tensor.To(foreign ? ElementType::kFloat32 : tensor.type());
}

}  // namespace

Hdf5Writer::Hdf5Writer(const std::string& path, IfExists if_exists)
    : path_(path), atomic_file_(std::make_unique<AtomicFile>(path, if_exists)) {
  const Hdf5Lock lock;
  // No data is cached, as each write is flushed anyway. If a dataset's cache cannot be written when
  // it closes, the library leaks it, or crashes later.
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_cache(access.id(), 0, 0, 0, 0);
  H5Pset_sieve_buf_size(access.id(), 0);
  file_ = std::make_unique<Hdf5Handle>(
      H5Fcreate(atomic_file_->temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()));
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
  const Tensor plain = InHdf5Type(tensor);
  const Hdf5Lock lock;
  WriteDataset(name, StoredTypeOf(plain).id(), plain.shape(), plain.raw_data());
}

void Hdf5Writer::Append(const std::string& name, const Tensor& rows) {
  DOPPIO_REQUIRE(rows.rank() > 0, "{}: a scalar has no rows to add to \"{}\".", path_, name);
  const Tensor plain = InHdf5Type(rows);
  const Hdf5Lock lock;
  const Hdf5Handle dataset(Hdf5KindOf(*file_, name) == H5I_DATASET
                               ? H5Dopen2(file_->id(), name.c_str(), H5P_DEFAULT)
                               : MakeGrowingDataset(*file_, name, plain));
  DOPPIO_REQUIRE(dataset.valid() && AppendRows(dataset, plain),
                 "{}: cannot add to the dataset \"{}\": {}.", path_, name, Hdf5Failure());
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

void Hdf5Writer::Publish() {
  {
    const Hdf5Lock lock;
    DOPPIO_REQUIRE(H5Fflush(file_->id(), H5F_SCOPE_LOCAL) >= 0, "{}: cannot write the file: {}.",
                   path_, Hdf5Failure());
  }
  NameFile();
}

void Hdf5Writer::Commit() {
  {
    const Hdf5Lock lock;
    DOPPIO_REQUIRE(H5Fflush(file_->id(), H5F_SCOPE_LOCAL) >= 0 && file_->Close(),
                   "{}: cannot write the file: {}.", path_, Hdf5Failure());
  }
  NameFile();
}

void Hdf5Writer::NameFile() {
  if (atomic_file_) {
    atomic_file_->Commit();
    atomic_file_.reset();
  }
}

}  // namespace caffe
