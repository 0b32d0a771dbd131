// Generators and their engines.

#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <kindling/backend/runtime.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kindling {

/// Where a generator's random words come from. docs/stream.md says what each promises.
enum class Engine : std::uint8_t {
  xorshift64,       ///< Kokkos::Random_XorShift64 generators indexed by position.
  mt19937,          ///< PyTorch's CPU stream.
  xorshift64_pool,  ///< Kokkos' stock pools, whose values follow the thread schedule.
  xorshift1024_pool,
  philox  ///< PyTorch's CUDA stream, on any device.
};

/// What an engine takes besides its seed.
struct EngineOptions {
  /// For philox: whose numbers are wanted, not where they are made. A name such as "a100", or SMs
  /// by threads an SM, such as "58x1536". The default is "h100".
  std::string card{};
};

/// The name used in decks and files, such as "xorshift64-pool".
std::string_view name(Engine engine);
/// The inverse of name(), in any letter case and with '-' or '_'.
Engine parse_engine(std::string_view text);
/// Prints its name.
std::ostream& operator<<(std::ostream& out, Engine engine);

namespace detail {

struct GeneratorImpl;

/// A Kokkos random pool, seen only as a source of words.
struct WordSource {
  static constexpr int words_per_item = 16;

  virtual ~WordSource() = default;
  virtual Engine engine() const = 0;
  virtual bool on_gpu() const = 0;
  /// Fills words[0, items * words_per_item), in the pool's memory space.
  virtual void draw(ExecSpace exec_space, std::uint64_t* words, std::int64_t items) const = 0;
};

}  // namespace detail

/// A shared handle to the state of an engine. Threads may share one.
class Generator {
 public:
  /// PyTorch's seed for a new generator.
  static constexpr std::uint64_t default_seed = 67280421310721;

  /// All 64 bits count, but for mt19937, which like PyTorch uses the low 32.
  explicit Generator(std::uint64_t seed = default_seed, Engine engine = Engine::xorshift64,
                     const EngineOptions& options = {});
  /// See generator_from_pool in <kindling/kokkos.hpp>.
  explicit Generator(std::shared_ptr<const detail::WordSource> supply);

  /// As constructed, or as set_state left it.
  Engine engine() const;
  /// With their defaults filled in.
  EngineOptions options() const;
  /// The last seed that it was given; a fork has its parent's.
  std::uint64_t initial_seed() const;
  /// Starts again as a new generator of this engine and these options would.
  const Generator& manual_seed(std::uint64_t seed) const;
  /// Seeds from the system's entropy, and returns the seed.
  std::uint64_t seed() const;

  /// An independent generator that depends only on this one's key and the argument, not on the
  /// calls made so far. mt19937 and philox cannot fork.
  Generator fork(std::string_view name) const;
  /// The same by a number, such as a time step.
  template <std::integral T>
  Generator fork(T number) const {
    return fork_number(static_cast<std::uint64_t>(number));
  }

  /// One line of text, valid on any machine and in any later release.
  std::string get_state() const;
  /// Also takes on the engine of the state.
  void set_state(std::string_view state) const;

  /// For the library's own use.
  detail::GeneratorImpl& impl() const { return *impl_; }

 private:
  Generator fork_number(std::uint64_t number) const;

  std::shared_ptr<detail::GeneratorImpl> impl_;
};

/// The options of a call that takes nothing but a generator.
struct GeneratorOption {
  std::optional<Generator> generator{};
};

/// Used by every call that names no generator.
const Generator& default_generator();
/// Seeds the default generator.
const Generator& manual_seed(std::uint64_t seed);
/// Seeds the default generator from the system's entropy, and returns the seed.
std::uint64_t seed();
/// The default generator's.
std::uint64_t initial_seed();
/// Restarts the default generator from its seed, on another engine.
void set_default_engine(Engine engine, const EngineOptions& options = {});

}  // namespace kindling
