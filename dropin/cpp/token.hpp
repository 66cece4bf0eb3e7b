// What a PassToken holds.

#ifndef SPIRULA_TOKEN_HPP_
#define SPIRULA_TOKEN_HPP_

#include "bridge.h"
#include "spirv-tools/optimizer.hpp"

struct spvtools::Optimizer::PassToken::Impl {
  std::function<void(spv_optimizer_t*)> add_to;

  static PassToken Make(std::function<void(spv_optimizer_t*)> add_to) {
    return std::make_unique<Impl>(Impl{std::move(add_to)});
  }
};

#endif
