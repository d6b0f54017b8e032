// What a file holds, told from its first bytes: to choose a reader, or to say why none fits.
#pragma once

#include <string>
#include <string_view>

namespace caffe {

enum class FileKind { kEmpty, kLfsPointer, kHtml, kText, kHdf5, kZip, kGzip, kNpy, kBinary };

FileKind KindOf(std::string_view bytes);
FileKind KindOfFile(const std::string& path);

// What the name says instead: its extension with the dot, in lower case.
std::string ExtensionOf(const std::string& path);

// Throws "PATH: this is a KIND, not WANTED.", with advice where there is any.
[[noreturn]] void FailOnKind(const std::string& path, FileKind kind, std::string_view wanted);

// For a reader that looks at a file's start, and then reads it again.
void RequireNoPipe(const std::string& path);

}  // namespace caffe
