#pragma once

#include <stdexcept>
#include <string>

#include "base/check.hpp"
#include "c/doppio.h"

namespace caffe {

// The C API turns every exception into a status. This throws Error only where it caught an Error.
inline void LoadThroughC(const std::string& definition, const std::string& weights = "") {
  doppio_model* model = nullptr;
  const doppio_status status =
      doppio_model_load_memory(definition.data(), definition.size(),
                               weights.empty() ? nullptr : weights.data(), weights.size(), &model);
  doppio_model_free(model);
  if (status == DOPPIO_ERROR_INTERNAL) {
    throw std::logic_error(doppio_last_error());
  }
  DOPPIO_REQUIRE(status == DOPPIO_OK, "{}", doppio_last_error());
}

}  // namespace caffe
