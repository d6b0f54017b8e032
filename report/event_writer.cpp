#include "report/event_writer.hpp"

#include <chrono>
#include <cstdint>
#include <filesystem>

#include <boost/crc.hpp>

#include "base/check.hpp"
#include "report/events.pb.h"
#include "report/printable.hpp"

namespace caffe {
namespace {

double WallTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// CRC-32C, rotated and offset as a TFRecord stores it.
uint32_t MaskedChecksum(const std::string& bytes) {
  constexpr uint32_t kOffset = 0xa282ead8;
  const uint32_t crc =
      boost::crc<32, 0x1edc6f41, UINT32_MAX, UINT32_MAX, true, true>(bytes.data(), bytes.size());
  return ((crc >> 15) | (crc << 17)) + kOffset;
}

template <typename Integer>
std::string LittleEndian(Integer value) {
  std::string bytes;
  for (size_t i = 0; i < sizeof(value); ++i) {
    bytes += static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

// A TFRecord: the length and then the event, each followed by its checksum.
std::string RecordOf(int iteration, events::Event event) {
  event.set_wall_time(WallTime());
  event.set_step(iteration);
  const std::string body = event.SerializeAsString();
  const std::string length = LittleEndian<uint64_t>(body.size());
  return length + LittleEndian(MaskedChecksum(length)) + body + LittleEndian(MaskedChecksum(body));
}

// Readers take a folder's files in the order of their names.
std::string NewEventFile(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  DOPPIO_REQUIRE(!error, "{}: cannot make the folder: {}.", folder.string(), error.message());
  return folder / fmt::format("events.out.tfevents.{:.6f}.doppio", WallTime());
}

}  // namespace

EventWriter::EventWriter(const std::string& folder, int first_iteration)
    : file_(NewEventFile(folder)) {
  events::Event version;
  version.set_file_version("brain.Event:2");
  events::Event start;
  start.mutable_session()->set_status(events::Session::START);
  file_.Append(RecordOf(first_iteration, version) + RecordOf(first_iteration, start));
}

void EventWriter::AddScalars(int iteration, const TaggedValues& values) {
  events::Event event;
  for (const auto& [tag, value] : values) {
    events::Summary::Scalar* const scalar = event.mutable_summary()->add_scalar();
    scalar->set_tag(Printable(tag));
    scalar->set_value(value);
  }
  file_.Append(RecordOf(iteration, event));
}

void EventWriter::AddSnapshot(int iteration, const std::string& path) {
  events::Event event;
  event.mutable_session()->set_status(events::Session::CHECKPOINT);
  event.mutable_session()->set_checkpoint_path(Printable(path));
  file_.Append(RecordOf(iteration, event));
}

}  // namespace caffe
