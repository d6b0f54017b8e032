// Caffe's functions for images and their records. The readers log why they failed.
#pragma once

#include <string>

#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The file's bytes as they are, as an encoded record.
bool ReadFileToDatum(const std::string& filename, int label, Datum* datum);
inline bool ReadFileToDatum(const std::string& filename, Datum* datum) {
  return ReadFileToDatum(filename, -1, datum);
}

// Resizes if both sizes are positive. Returns an empty image if the file cannot be read.
Image ReadImageOrLog(const std::string& filename, int height, int width, bool is_color);
// Returns an empty image if the record cannot be decoded. Throws if the record is not encoded.
Image DecodeImageOrLog(const Datum& datum, ColorMode mode);

// An empty `encoding` stores the pixels; "png", "jpg" or "bmp" a file of that format.
bool ReadImageToDatum(const std::string& filename, int label, int height, int width, bool is_color,
                      const std::string& encoding, Datum* datum);
inline bool ReadImageToDatum(const std::string& filename, int label, int height, int width,
                             bool is_color, Datum* datum) {
  return ReadImageToDatum(filename, label, height, width, is_color, "", datum);
}
inline bool ReadImageToDatum(const std::string& filename, int label, int height, int width,
                             Datum* datum) {
  return ReadImageToDatum(filename, label, height, width, true, datum);
}
inline bool ReadImageToDatum(const std::string& filename, int label, bool is_color, Datum* datum) {
  return ReadImageToDatum(filename, label, 0, 0, is_color, datum);
}
inline bool ReadImageToDatum(const std::string& filename, int label, Datum* datum) {
  return ReadImageToDatum(filename, label, true, datum);
}
inline bool ReadImageToDatum(const std::string& filename, int label, const std::string& encoding,
                             Datum* datum) {
  return ReadImageToDatum(filename, label, 0, 0, true, encoding, datum);
}

// These replace an encoded record by its pixels, and return whether it was encoded.
bool DecodeDatum(Datum* datum, bool is_color);
bool DecodeDatumNative(Datum* datum);

}  // namespace caffe
