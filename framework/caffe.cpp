#include "framework/caffe.hpp"

#include <atomic>
#include <cstdlib>
#include <random>
#include <string_view>

#include <boost/make_shared.hpp>
#include <glog/logging.h>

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

void WarnOfNoGpu() { LOG_FIRST_N(WARNING, 1) << "This build has no GPU back end. Using the CPU."; }

}  // namespace

Caffe::RNG::RNG() : RNG(SystemSeed()) {}

Caffe::RNG::RNG(unsigned seed) : generator_(boost::make_shared<rng_t>(seed)) {}

Caffe& Caffe::Get() {
  static Caffe instance;
  return instance;
}

Caffe::Brew Caffe::mode() { return Settings().mode; }

void Caffe::set_mode(Brew mode) {
  if (mode == GPU) {
    WarnOfNoGpu();
  }
  Settings().mode = mode;
}

void Caffe::SetDevice(int device_id) { WarnOfNoGpu(); }

void Caffe::DeviceQuery() { WarnOfNoGpu(); }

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
  static const Context tuned = {Backend::kCpu, HeapAllocator()};
  static const Context reference = {Backend::kReference, HeapAllocator()};
  return type == ElementType::kFloat32 && plan_enabled() ? tuned : reference;
}

}  // namespace caffe
