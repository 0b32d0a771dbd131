// The library's own way into a Generator.

#pragma once

#include <mutex>

#include "random/engine.hpp"

namespace kindling::detail {

struct GeneratorImpl {
  std::mutex mutex;
  std::unique_ptr<EngineState> state;
  /// The processes that have been forked since the state was last seeded or set.
  std::uint64_t children = 0;
};

/// A generator's state, which no other thread touches while this lives.
class LockedState {
 public:
  explicit LockedState(const Generator& generator) : impl_(generator.impl()), lock_(impl_.mutex) {}

  EngineState* operator->() const { return impl_.state.get(); }
  void replace(std::unique_ptr<EngineState> state) const {
    impl_.state = std::move(state);
    impl_.children = 0;
  }
  /// For move_to in the child of a process that is about to fork. The state stays as it is.
  std::uint64_t place_for_child() const;

 private:
  GeneratorImpl& impl_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace kindling::detail
