#include "framework/caffe.hpp"

#include <atomic>
#include <cstdlib>
#include <random>
#include <string_view>

#include <boost/make_shared.hpp>
#include <glog/logging.h>

#include "base/device.hpp"
#include "base/error.hpp"
#include "base/processor.hpp"
#include "framework/rng.hpp"

namespace caffe {
namespace {

bool PlanAllowedByEnvironment() {
  const char* const setting = std::getenv("DOPPIO_PLAN");
  return setting == nullptr || std::string_view(setting) != "off";
}

uint64_t SystemSeed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

struct ThreadSettings {
  Caffe::Brew mode = Caffe::CPU;
  int device_id = 0;
  Device* device = nullptr;
  uint64_t placement = 0;
  Random random{SystemSeed()};
  Caffe::RNG rng;
  uint64_t seeding = 0;
  int solver_count = 1;
  int solver_rank = 0;
  bool multiprocess = false;
  bool plan_enabled = PlanAllowedByEnvironment();
};

ThreadSettings& Settings() {
  thread_local ThreadSettings settings;
  return settings;
}

// The chosen GPU; or where the machine has none, null and a warning.
Device* GpuOrWarning(int device_id) {
  try {
    return &Device::Open(device_id);
  } catch (const Error& error) {
    if (Device::Count() > 0) {
      throw;
    }
    LOG_FIRST_N(WARNING, 1) << "Using the CPU, as " << error.what();
    return nullptr;
  }
}

void Place(Caffe::Brew mode, int device_id, Device* gpu) {
  static std::atomic<uint64_t> placements = 0;
  if (gpu != nullptr) {
    gpu->Select();
  }
  Settings().mode = mode;
  Settings().device_id = device_id;
  Settings().device = mode == Caffe::GPU ? gpu : nullptr;
  Settings().placement = ++placements;
}

}  // namespace

Caffe::RNG::RNG() : RNG(SystemSeed()) {}

Caffe::RNG::RNG(unsigned seed) : generator_(boost::make_shared<rng_t>(seed)) {}

Caffe::GpuScope::GpuScope(Device* gpu)
    : mode_(mode()), device_id_(device_id()), device_(Settings().device), placement_(placement()) {
  if (gpu != nullptr) {
    gpu->Select();
    Settings().mode = GPU;
    Settings().device_id = gpu->index();
    Settings().device = gpu;
  }
}

Caffe::GpuScope::~GpuScope() {
  if (placement() == placement_) {  // Or the code in the scope has chosen for itself.
    Settings().mode = mode_;
    Settings().device_id = device_id_;
    Settings().device = device_;
  }
}

Caffe& Caffe::Get() {
  static Caffe instance;
  return instance;
}

Caffe::Brew Caffe::mode() { return Settings().mode; }

void Caffe::set_mode(Brew mode) {
  Place(mode, device_id(), mode == GPU ? GpuOrWarning(device_id()) : nullptr);
}

void Caffe::SetDevice(int device_id) { Place(mode(), device_id, GpuOrWarning(device_id)); }

int Caffe::device_id() { return Settings().device_id; }

void Caffe::DeviceQuery() {
  if (const Device* const gpu = GpuOrWarning(device_id())) {
    LOG(INFO) << "GPU " << gpu->index() << ": " << gpu->Description();
  }
}

bool Caffe::CheckDevice(int device_id) {
  try {
    Device::Open(device_id);
    return true;
  } catch (const Error&) {
    return false;
  }
}

int Caffe::FindDevice(int start_id) {
  for (int id = start_id; id < Device::Count(); ++id) {
    if (CheckDevice(id)) {
      return id;
    }
  }
  return -1;
}

Device* Caffe::device() { return plan_enabled() ? Settings().device : nullptr; }

uint64_t Caffe::placement() { return Settings().placement; }

cublasContext* Caffe::cublas_handle() {
  return static_cast<cublasContext*>(Device::Open(device_id()).blas_handle());
}

void Caffe::set_random_seed(uint64_t seed) {
  static std::atomic<uint64_t> seedings = 0;
  Settings().random = Random(seed);
  static_cast<rng_t*>(rng_stream().generator())->seed(static_cast<uint32_t>(seed));
  Settings().seeding = ++seedings;
}

Random& Caffe::random() { return Settings().random; }

Caffe::RNG& Caffe::rng_stream() { return Settings().rng; }

uint64_t Caffe::seeding() { return Settings().seeding; }

int Caffe::solver_count() { return Settings().solver_count; }

void Caffe::set_solver_count(int count) { Settings().solver_count = count; }

int Caffe::solver_rank() { return Settings().solver_rank; }

void Caffe::set_solver_rank(int rank) { Settings().solver_rank = rank; }

bool Caffe::multiprocess() { return Settings().multiprocess; }

void Caffe::set_multiprocess(bool value) { Settings().multiprocess = value; }

bool Caffe::plan_enabled() { return Settings().plan_enabled; }

void Caffe::set_plan_enabled(bool enabled) { Settings().plan_enabled = enabled; }

const Context& Caffe::context(ElementType type) {
  static const Context tuned = [] {
    CheckInstructionSetLimit();
    return Context{Backend::kCpu, HeapAllocator()};
  }();
  return type == ElementType::kFloat32 && plan_enabled() ? tuned : ReferenceContext();
}

const Context& Caffe::context(ElementType type, Device* device) {
  if (device == nullptr) {
    return context(type);
  }
  thread_local std::map<Device*, Context> contexts;
  return contexts.try_emplace(device, Context{Backend::kCuda, device->allocator()}).first->second;
}

}  // namespace caffe
