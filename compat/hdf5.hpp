// Caffe's functions on a file or a group that the caller has opened with HDF5's own API.
#pragma once

#include <string>

#include <hdf5/serial/hdf5.h>
#include <hdf5/serial/hdf5_hl.h>

#include "framework/blob.hpp"

// What an HDF5Output layer writes.
#define HDF5_DATA_DATASET_NAME "data"
#define HDF5_DATA_LABEL_NAME "label"

// NOLINTBEGIN(readability-identifier-naming): Caffe's names.
namespace caffe {

// Throws unless the dataset is numeric and has min_dim to max_dim axes. With `reshape`, gives the
// blob the dataset's shape; otherwise throws if the shapes differ.
template <typename Dtype>
void hdf5_load_nd_dataset_helper(hid_t file_id, const char* dataset_name, int min_dim, int max_dim,
                                 Blob<Dtype>* blob, bool reshape = false);
// The same, and reads the numbers.
template <typename Dtype>
void hdf5_load_nd_dataset(hid_t file_id, const char* dataset_name, int min_dim, int max_dim,
                          Blob<Dtype>* blob, bool reshape = false);
template <typename Dtype>
void hdf5_save_nd_dataset(hid_t file_id, const string& dataset_name, const Blob<Dtype>& blob,
                          bool write_diff = false);

int hdf5_load_int(hid_t loc_id, const string& dataset_name);
void hdf5_save_int(hid_t loc_id, const string& dataset_name, int value);
string hdf5_load_string(hid_t loc_id, const string& dataset_name);
void hdf5_save_string(hid_t loc_id, const string& dataset_name, const string& text);

// The members of a group.
int hdf5_get_num_links(hid_t loc_id);
string hdf5_get_name_by_idx(hid_t loc_id, int idx);

}  // namespace caffe
// NOLINTEND(readability-identifier-naming)
