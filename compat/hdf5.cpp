#include "compat/hdf5.hpp"

#include "base/check.hpp"
#include "io/arrays/hdf5_library.hpp"

namespace caffe {
namespace {

// These two need the lock.

void RequireHdf5(int64_t status, const char* verb, const string& name) {
  DOPPIO_REQUIRE(status >= 0, "cannot {} \"{}\" in the HDF5 file: {}.", verb, name, Hdf5Failure());
}

struct DatasetOutline {
  Shape shape;
  H5T_class_t kind;
  size_t element_bytes;
};

DatasetOutline OutlineOf(hid_t location, const string& name) {
  int rank = 0;
  RequireHdf5(H5LTget_dataset_ndims(location, name.c_str(), &rank), "find", name);
  vector<hsize_t> sizes(rank);
  DatasetOutline outline = {};
  RequireHdf5(H5LTget_dataset_info(location, name.c_str(), sizes.data(), &outline.kind,
                                   &outline.element_bytes),
              "read", name);
  outline.shape = Shape(sizes.begin(), sizes.end());
  return outline;
}

}  // namespace

template <typename Dtype>
void hdf5_load_nd_dataset_helper(hid_t file_id, const char* dataset_name, int min_dim, int max_dim,
                                 Blob<Dtype>* blob, bool reshape) {
  const Hdf5Lock lock;
  const DatasetOutline dataset = OutlineOf(file_id, dataset_name);
  DOPPIO_REQUIRE(dataset.kind == H5T_FLOAT || dataset.kind == H5T_INTEGER,
                 "the dataset \"{}\" does not hold numbers.", dataset_name);
  DOPPIO_REQUIRE(dataset.shape.rank() >= min_dim && dataset.shape.rank() <= max_dim,
                 "the dataset \"{}\" is {}, but must have {} to {} axes.", dataset_name,
                 dataset.shape, min_dim, max_dim);
  DOPPIO_REQUIRE(reshape || dataset.shape == blob->dims(),
                 "the dataset \"{}\" is {}, but the blob is {}. Pass true for `reshape`.",
                 dataset_name, dataset.shape, blob->dims());
  blob->Resize(dataset.shape);
}

template <typename Dtype>
void hdf5_load_nd_dataset(hid_t file_id, const char* dataset_name, int min_dim, int max_dim,
                          Blob<Dtype>* blob, bool reshape) {
  const Hdf5Lock lock;
  hdf5_load_nd_dataset_helper(file_id, dataset_name, min_dim, max_dim, blob, reshape);
  At(fmt::format("the dataset \"{}\"", dataset_name),
     [&] { RequireHdf5Sources(Hdf5Handle(H5Dopen2(file_id, dataset_name, H5P_DEFAULT))); });
  const Tensor values = Tensor::Empty(blob->dims(), ElementTypeOf<Dtype>());
  RequireHdf5(H5LTread_dataset(file_id, dataset_name, Hdf5TypeOf(values.type()), values.raw_data()),
              "read", dataset_name);
  blob->set_data(values);
}

template <typename Dtype>
void hdf5_save_nd_dataset(hid_t file_id, const string& dataset_name, const Blob<Dtype>& blob,
                          bool write_diff) {
  const Tensor values =
      (write_diff ? blob.diff_tensor() : blob.data_tensor()).To(ElementTypeOf<Dtype>());
  const vector<hsize_t> sizes(blob.dims().begin(), blob.dims().end());
  const Hdf5Lock lock;
  RequireHdf5(H5LTmake_dataset(file_id, dataset_name.c_str(), blob.num_axes(), sizes.data(),
                               Hdf5TypeOf(values.type()), values.raw_data()),
              "write", dataset_name);
}

int hdf5_load_int(hid_t loc_id, const string& dataset_name) {
  const Hdf5Lock lock;
  const Shape shape = OutlineOf(loc_id, dataset_name).shape;
  DOPPIO_REQUIRE(shape.count() == 1, "the dataset \"{}\" is {}, not one number.", dataset_name,
                 shape);
  int value = 0;
  RequireHdf5(H5LTread_dataset_int(loc_id, dataset_name.c_str(), &value), "read", dataset_name);
  return value;
}

void hdf5_save_int(hid_t loc_id, const string& dataset_name, int value) {
  const Hdf5Lock lock;
  const hsize_t size = 1;
  RequireHdf5(H5LTmake_dataset_int(loc_id, dataset_name.c_str(), 1, &size, &value), "write",
              dataset_name);
}

string hdf5_load_string(hid_t loc_id, const string& dataset_name) {
  const Hdf5Lock lock;
  const DatasetOutline dataset = OutlineOf(loc_id, dataset_name);
  const Hdf5Handle opened(H5Dopen2(loc_id, dataset_name.c_str(), H5P_DEFAULT));
  const Hdf5Handle type(H5Dget_type(opened.id()));
  DOPPIO_REQUIRE(dataset.kind == H5T_STRING && dataset.shape.count() == 1 &&
                     H5Tis_variable_str(type.id()) == 0,
                 "the dataset \"{}\" is not one string of a fixed length.", dataset_name);
  vector<char> text(dataset.element_bytes + 1);
  RequireHdf5(H5LTread_dataset_string(loc_id, dataset_name.c_str(), text.data()), "read",
              dataset_name);
  return text.data();
}

void hdf5_save_string(hid_t loc_id, const string& dataset_name, const string& text) {
  const Hdf5Lock lock;
  RequireHdf5(H5LTmake_dataset_string(loc_id, dataset_name.c_str(), text.c_str()), "write",
              dataset_name);
}

int hdf5_get_num_links(hid_t loc_id) {
  const Hdf5Lock lock;
  H5G_info_t group;
  RequireHdf5(H5Gget_info(loc_id, &group), "list", ".");
  return static_cast<int>(group.nlinks);
}

string hdf5_get_name_by_idx(hid_t loc_id, int idx) {
  const Hdf5Lock lock;
  const auto read_name = [&](char* name, size_t room) {
    const ssize_t length = H5Lget_name_by_idx(loc_id, ".", H5_INDEX_NAME, H5_ITER_NATIVE, idx, name,
                                              room, H5P_DEFAULT);
    RequireHdf5(length, "find member", std::to_string(idx));
    return length;
  };
  string name(read_name(nullptr, 0), '\0');
  read_name(name.data(), name.size() + 1);
  return name;
}

#define DOPPIO_INSTANTIATE_HDF5(T)                                                         \
  template void hdf5_load_nd_dataset_helper(hid_t, const char*, int, int, Blob<T>*, bool); \
  template void hdf5_load_nd_dataset(hid_t, const char*, int, int, Blob<T>*, bool);        \
  template void hdf5_save_nd_dataset(hid_t, const string&, const Blob<T>&, bool)
DOPPIO_INSTANTIATE_HDF5(float);
DOPPIO_INSTANTIATE_HDF5(double);

}  // namespace caffe
