// A file's format, detected from its first bytes: to choose a reader, or to explain why none fits.
#pragma once

#include <string>
#include <string_view>

namespace caffe {

enum class FileKind { kEmpty, kLfsPointer, kHtml, kText, kHdf5, kZip, kGzip, kNpy, kBinary };

FileKind KindOf(std::string_view bytes);
FileKind KindOfFile(const std::string& path);

// The file's extension, with the dot, in lower case.
std::string ExtensionOf(const std::string& path);

// Throws "PATH: this is a KIND, not WANTED.", with advice where there is any.
[[noreturn]] void FailOnKind(const std::string& path, FileKind kind, std::string_view wanted);

// Throws if `path` is a pipe. For readers that inspect a file's start and then read it again.
void RequireNoPipe(const std::string& path);

}  // namespace caffe
