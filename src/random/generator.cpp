#include <kindling/random/generator.hpp>
#include <mutex>
#include <random>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "random/scalar_transforms.hpp"
#include "random/stream.hpp"

namespace kindling {
namespace detail {

struct GeneratorImpl {
  std::mutex mutex;
  /// Its key is the generator's own, from which each call's is derived.
  Stream state;
  std::uint64_t calls = 0;
};

namespace {

constexpr std::string_view engine_names[] = {"xorshift64", "mt19937", "xorshift64-pool",
                                             "xorshift1024-pool"};
constexpr std::string_view state_heading = "kindling-generator-1";

/// Keeps keys that are derived for different reasons apart.
enum class Purpose : std::uint8_t { seed = 1, call, fork_number, fork_length, fork_bytes };

Key derive(Key key, Purpose purpose, std::uint64_t value) {
  key.first ^= scalar::mix(value);
  for (std::uint64_t round = 0; round < 4; ++round) {
    const std::uint64_t constant =
        (4 * static_cast<std::uint64_t>(purpose) + round) * scalar::golden;
    key = {key.second + scalar::mix(key.first + constant), key.first};
  }
  return key;
}

void restart(GeneratorImpl& generator, std::uint64_t seed, Engine engine) {
  generator.state = {engine, seed, derive({}, Purpose::seed, seed)};
  generator.calls = 0;
}

void refuse_application_pool(std::string_view function, const Stream& state) {
  if (state.supply) fail(function, "this generator's state is in the application's pool");
}

Generator forked(GeneratorImpl& parent, FunctionRef<Key(Key)> descend) {
  const std::lock_guard lock(parent.mutex);
  refuse_application_pool("fork", parent.state);
  if (parent.state.engine == Engine::mt19937) {
    fail("fork", "mt19937 is one sequence and cannot fork; use the engine xorshift64");
  }
  Generator child(parent.state.seed, parent.state.engine);
  child.impl().state.key = descend(parent.state.key);
  return child;
}

void advance_mt19937(Stream& state, WordUse use) {
  const bool takes_spare = use.paired_normals > 0 && state.spare;
  const std::uint64_t normals = use.paired_normals - (takes_spare ? 1 : 0);
  const std::uint64_t words = use.words + 4 * ((normals + 1) / 2);
  if (state.word > INT64_MAX || words > INT64_MAX - state.word) {
    fail("mt19937", "a generator cannot go beyond 2^63 words");
  }
  state.word += words;
  if (takes_spare) state.spare.reset();
  if (normals % 2 == 1) state.spare = state.word - 4;
}

}  // namespace

Key mt19937_key(std::uint64_t seed, std::uint64_t word) {
  return derive(derive({}, Purpose::seed, seed & 0xffffffff), Purpose::call, word);
}

Stream take_stream(const Generator& generator, WordUse use, bool advance) {
  GeneratorImpl& impl = generator.impl();
  const std::lock_guard lock(impl.mutex);
  Stream taken = impl.state;
  if (taken.engine == Engine::mt19937) {
    taken.key = mt19937_key(taken.seed, taken.word);
    if (use.paired_normals == 0) taken.spare.reset();
    if (advance) advance_mt19937(impl.state, use);
  } else {
    taken.key = derive(taken.key, Purpose::call, impl.calls);
    if (advance) ++impl.calls;
  }
  return taken;
}

}  // namespace detail

std::string_view name(Engine engine) { return detail::engine_names[static_cast<int>(engine)]; }

Engine parse_engine(std::string_view text) {
  return static_cast<Engine>(detail::find_name("engine", text, detail::engine_names));
}

std::ostream& operator<<(std::ostream& stream, Engine engine) { return stream << name(engine); }

Generator::Generator(std::uint64_t seed, Engine engine)
    : impl_(std::make_shared<detail::GeneratorImpl>()) {
  detail::restart(*impl_, seed, engine);
}

Generator::Generator(std::shared_ptr<const detail::WordSupply> supply)
    : Generator(0, supply->engine()) {
  impl_->state.supply = std::move(supply);
}

Engine Generator::engine() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->state.engine;
}

std::uint64_t Generator::initial_seed() const {
  const std::lock_guard lock(impl_->mutex);
  detail::refuse_application_pool("initial_seed", impl_->state);
  return impl_->state.seed;
}

const Generator& Generator::manual_seed(std::uint64_t seed) const {
  const std::lock_guard lock(impl_->mutex);
  detail::refuse_application_pool("manual_seed", impl_->state);
  detail::restart(*impl_, seed, impl_->state.engine);
  return *this;
}

std::uint64_t Generator::seed() const {
  std::random_device entropy;
  const std::uint64_t drawn = std::uniform_int_distribution<std::uint64_t>()(entropy);
  manual_seed(drawn);
  return drawn;
}

Generator Generator::fork_number(std::uint64_t stream) const {
  return detail::forked(*impl_, [&](detail::Key key) {
    return detail::derive(key, detail::Purpose::fork_number, stream);
  });
}

Generator Generator::fork(std::string_view stream) const {
  return detail::forked(*impl_, [&](detail::Key key) {
    key = detail::derive(key, detail::Purpose::fork_length, stream.size());
    for (std::size_t start = 0; start < stream.size(); start += 8) {
      std::uint64_t bytes = 0;
      for (std::size_t i = std::min(start + 8, stream.size()); i-- > start;) {
        bytes = bytes << 8 | static_cast<unsigned char>(stream[i]);
      }
      key = detail::derive(key, detail::Purpose::fork_bytes, bytes);
    }
    return key;
  });
}

std::string Generator::get_state() const {
  const std::lock_guard lock(impl_->mutex);
  const detail::Stream& state = impl_->state;
  detail::refuse_application_pool("get_state", state);
  return detail::concat(detail::state_heading, ' ', state.engine, ' ', state.seed, ' ',
                        state.key.first, ' ', state.key.second, ' ', impl_->calls, ' ', state.word,
                        ' ', state.spare.has_value(), ' ', state.spare.value_or(0), " end");
}

void Generator::set_state(std::string_view state) const {
  std::istringstream text{std::string(state)};
  text.imbue(std::locale::classic());
  std::string heading;
  std::string engine;
  std::string ending;
  detail::Stream read;
  std::uint64_t calls = 0;
  std::uint64_t spare = 0;
  bool has_spare = false;
  text >> heading >> engine >> read.seed >> read.key.first >> read.key.second >> calls >>
      read.word >> has_spare >> spare >> ending;
  if (heading != detail::state_heading || ending != "end" || text >> ending) {
    detail::fail("set_state", "expected the text of get_state(), got ", detail::in_quotes(state));
  }
  read.engine = parse_engine(engine);
  if (has_spare) read.spare = spare;
  const std::lock_guard lock(impl_->mutex);
  detail::refuse_application_pool("set_state", impl_->state);
  impl_->state = read;
  impl_->calls = calls;
}

const Generator& default_generator() {
  static const Generator generator;
  return generator;
}

const Generator& manual_seed(std::uint64_t seed) { return default_generator().manual_seed(seed); }
std::uint64_t seed() { return default_generator().seed(); }
std::uint64_t initial_seed() { return default_generator().initial_seed(); }

void set_default_engine(Engine engine) {
  detail::GeneratorImpl& impl = default_generator().impl();
  const std::lock_guard lock(impl.mutex);
  detail::restart(impl, impl.state.seed, engine);
}

}  // namespace kindling
