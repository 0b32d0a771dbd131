// What an engine provides: a row of the table, a state for generators, and a record of each call.

#pragma once

#include <iosfwd>
#include <kindling/random/detail/draws.hpp>
#include <kindling/random/generator.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/utility.hpp"
#include "loops/rows.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

class EngineState;

struct EngineRow {
  Engine engine;
  std::string_view name;
  /// The state of a new generator.
  std::unique_ptr<EngineState> (*start)(const EngineRow& row, std::uint64_t seed);
  bool forks = false;
  /// Whether a box has the same values each time, which then equal that slice of the whole tensor.
  bool repeats = false;
  /// Which element gets which of a call's values.
  Numbering numbering = Numbering::row_major;
  /// Whether bernoulli uses float32 uniforms for probabilities that are narrower than float64.
  bool narrow_bernoulli = false;
  /// Whether bernoulli follows the memory order of `out` only where that of the chances agrees.
  bool chances_affect_order = false;
  /// Whether it has no kernel for a GPU.
  bool needs_host = false;
  /// Whether each call has a key, from which a source can make values of its own.
  bool is_keyed = false;
  /// Whether an application's kernel can make its values from a call's key.
  bool serves_kernels = false;
  /// Whether it makes a permutation whole, by shuffling, and not from a key.
  bool shuffles = false;
  /// A call that needs one of these, on an engine that lacks it, is refused before the generator
  /// moves.
  bool permutes = true;
  bool draws_complex = true;
};

// Each of these is in its engine's folder.
std::unique_ptr<EngineState> start_xorshift64(const EngineRow& row, std::uint64_t seed);
std::unique_ptr<EngineState> start_mt19937(const EngineRow& row, std::uint64_t seed);
std::unique_ptr<EngineState> start_philox(const EngineRow& row, std::uint64_t seed);
std::unique_ptr<EngineState> start_xorshift64_pool(const EngineRow& row, std::uint64_t seed);
std::unique_ptr<EngineState> start_xorshift1024_pool(const EngineRow& row, std::uint64_t seed);

/// The default comes first.
std::vector<std::string_view> engine_names();
const EngineRow& row_of(Engine engine);
/// Throws unless the engine has the ability. The error names `function`, and `what` could not be
/// made.
void require_ability(std::string_view function, const EngineRow& row, bool EngineRow::* ability,
                     std::string_view what);
/// Throws unless a Sampler or a KeyedPool can use the engine.
void require_kernel_keys(const EngineRow& row);

/// A call of such an engine as a Sampler sees it, without any truncation or exponential.
Draws draws_from(const Distribution& distribution, Key key);

/// What one random call took from its generator: all that is needed to make any box of its values.
class RandomCall {
 public:
  RandomCall(const EngineRow& row, std::uint64_t seed) : row_(row), seed_(seed) {}
  virtual ~RandomCall() = default;

  const EngineRow& row() const { return row_; }
  std::uint64_t seed() const { return seed_; }

  virtual void draw(const Distribution& distribution, const Destination& to) const = 0;
  /// The same for rows by id. The default will do for an engine that has no kernel for them.
  virtual void draw_rows(const Distribution& distribution, const RowDestination& to) const;
  /// For an engine that shuffles: the whole permutation, of which `count` elements will be used.
  virtual std::shared_ptr<const std::vector<std::int64_t>> shuffled(std::int64_t /*size*/,
                                                                    std::int64_t /*count*/) const {
    return {};
  }
  /// Gives the call's key, on an engine that has keys.
  virtual Key key() const { return {}; }
  /// Adds what a recipe records besides the engine and the seed.
  virtual void write_json(Json& json) const = 0;

  /// Throws if values cannot be made here and now on that device.
  virtual void require_usable(std::string_view /*function*/, Device /*device*/) const {}

 private:
  const EngineRow& row_;
  std::uint64_t seed_;
};

/// How far a generator has come. Each call moves it on.
class EngineState {
 public:
  EngineState(const EngineRow& row, std::uint64_t seed) : row_(row), seed_(seed) {}
  virtual ~EngineState() = default;

  const EngineRow& row() const { return row_; }
  std::uint64_t seed() const { return seed_; }

  /// Called once, on a new state. Throws for an option that the engine does not have.
  virtual void configure(const EngineOptions& options);
  /// Gives the options with their defaults filled in.
  virtual EngineOptions options() const { return {}; }

  virtual std::unique_ptr<RandomCall> next_call(const Distribution& distribution,
                                                const TensorInfo& tensor) = 0;
  /// Only an engine that permutes has it.
  virtual std::unique_ptr<RandomCall> next_permutation_call(std::int64_t /*size*/) { return {}; }
  /// The inverse of RandomCall::write_json, for a call of this engine and seed.
  virtual std::unique_ptr<RandomCall> read_call(const Json& json) const = 0;

  /// Moves to a place in its sequence that this random number chooses, and that is far from the
  /// end.
  virtual void move_to(std::uint64_t place) = 0;

  /// The words of get_state() that follow the engine and the seed.
  virtual std::string text() const = 0;
  virtual void read_text(std::istream& words) = 0;

  /// For an engine that forks: a new state, whose key is `descend` of this one's.
  virtual std::unique_ptr<EngineState> fork(FunctionRef<Key(Key)> /*descend*/) const { return {}; }
  /// Does what RandomCall's does, so that a call can be refused before it moves the generator.
  virtual void require_usable(std::string_view /*function*/, Device /*device*/) const {}
  /// Whether the real state is the application's, and so cannot be saved, seeded or forked.
  virtual bool is_borrowed() const { return false; }

 private:
  const EngineRow& row_;
  std::uint64_t seed_;
};

struct GeneratorImpl {
  std::mutex mutex;
  std::unique_ptr<EngineState> state;
  /// The number of child processes that have been forked since the state was last seeded or set.
  std::uint64_t children = 0;
};

/// A generator's state, which no other thread touches while this lives.
class LockedState {
 public:
  explicit LockedState(const Generator& generator) : impl_(generator.impl()), lock_(impl_.mutex) {}

  EngineState& operator*() const { return *impl_.state; }
  EngineState* operator->() const { return impl_.state.get(); }
  void replace(std::unique_ptr<EngineState> state) const {
    impl_.state = std::move(state);
    impl_.children = 0;
  }
  /// Gives the argument for move_to in the child of a process that is about to fork. The state is
  /// unchanged.
  std::uint64_t place_for_child() const;

 private:
  GeneratorImpl& impl_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace kindling::detail
