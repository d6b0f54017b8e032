#include "framework/caffe.hpp"

#include <atomic>
#include <cstdlib>
#include <random>
#include <string_view>

#include <glog/logging.h>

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
  uint64_t seeding = 0;
  bool plan_enabled = PlanAllowedByEnvironment();
};

ThreadSettings& Settings() {
  thread_local ThreadSettings settings;
  return settings;
}

}  // namespace

Caffe::Brew Caffe::mode() { return Settings().mode; }

void Caffe::set_mode(Brew mode) {
  if (mode == GPU) {
    LOG_FIRST_N(WARNING, 1) << "This build has no GPU back end. Using the CPU.";
  }
  Settings().mode = mode;
}

void Caffe::set_random_seed(uint64_t seed) {
  static std::atomic<uint64_t> seedings = 0;
  Settings().random = Random(seed);
  Settings().seeding = ++seedings;
}

Random& Caffe::random() { return Settings().random; }

uint64_t Caffe::seeding() { return Settings().seeding; }

bool Caffe::plan_enabled() { return Settings().plan_enabled; }

void Caffe::set_plan_enabled(bool enabled) { Settings().plan_enabled = enabled; }

const Context& Caffe::context(ElementType type) {
  static const Context tuned = {Backend::kCpu, HeapAllocator()};
  static const Context reference = {Backend::kReference, HeapAllocator()};
  return type == ElementType::kFloat32 && plan_enabled() ? tuned : reference;
}

}  // namespace caffe
