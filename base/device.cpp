#include "base/device.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

Device::Driver* device_driver = nullptr;
std::atomic<bool> any_device_open = false;

}  // namespace

void Device::SetDriver(Driver* driver) { device_driver = driver; }

int Device::Count() {
  try {
    return device_driver != nullptr ? device_driver->Count() : 0;
  } catch (const Error&) {
    return 0;
  }
}

Device& Device::Open(int index) {
  DOPPIO_REQUIRE(device_driver != nullptr,
                 "this build has no GPU back end: it was built without CUDA. See docs/gpu.md.");
  static std::mutex mutex;
  // Never destroyed: static tensors may be freed later, and CUDA may have shut down earlier.
  static auto& devices = *new std::map<int, std::unique_ptr<Device>>();
  const std::lock_guard lock(mutex);
  if (devices.count(index) == 0) {
    const int count = device_driver->Count();
    DOPPIO_REQUIRE(index >= 0 && index < count, "there is no GPU {}: this machine has {}, from 0.",
                   index, Counted(count, "GPU"));
    devices[index] = device_driver->Open(index);
    any_device_open = true;
  }
  return *devices[index];
}

bool Device::AnyOpen() { return any_device_open; }

const std::shared_ptr<Allocator>& HeapOf(Device* device) {
  return device != nullptr ? device->allocator() : HeapAllocator();
}

}  // namespace caffe
