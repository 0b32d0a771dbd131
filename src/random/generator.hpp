// The library's own way into a Generator.

#pragma once

#include <mutex>

#include "random/engine.hpp"

namespace kindling::detail {

struct GeneratorImpl {
  std::mutex mutex;
  std::unique_ptr<EngineState> state;
};

/// A generator's state, which no other thread touches while this lives.
class LockedState {
 public:
  explicit LockedState(const Generator& generator) : impl_(generator.impl()), lock_(impl_.mutex) {}

  EngineState* operator->() const { return impl_.state.get(); }
  void replace(std::unique_ptr<EngineState> state) const { impl_.state = std::move(state); }

 private:
  GeneratorImpl& impl_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace kindling::detail
