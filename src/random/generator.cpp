// Generator, and the table of its engines.

#include <random>

#include "core/error.hpp"
#include "core/text.hpp"
#include "random/engine.hpp"
#include "random/transforms.hpp"

namespace kindling {
namespace detail {
namespace {

constexpr EngineRow engine_table[] = {
    {.engine = Engine::xorshift64,
     .name = "xorshift64",
     .start = start_xorshift64,
     .forks = true,
     .repeats = true,
     .is_keyed = true,
     .serves_kernels = true},
    {.engine = Engine::mt19937,
     .name = "mt19937",
     .start = start_mt19937,
     .repeats = true,
     .numbering = Numbering::memory_order,
     .narrow_bernoulli = true,
     .needs_host = true,
     .shuffles = true},
    {.engine = Engine::xorshift64_pool,
     .name = "xorshift64-pool",
     .start = start_xorshift64_pool,
     .forks = true},
    {.engine = Engine::xorshift1024_pool,
     .name = "xorshift1024-pool",
     .start = start_xorshift1024_pool,
     .forks = true},
    {.engine = Engine::philox,
     .name = "philox",
     .start = start_philox,
     .repeats = true,
     .numbering = Numbering::memory_order,
     .narrow_bernoulli = true,
     .chances_affect_order = true,
     .permutes = false,
     .draws_complex = false},
};

}  // namespace

std::vector<std::string_view> engine_names() {
  std::vector<std::string_view> names;
  for (const EngineRow& row : engine_table) names.push_back(row.name);
  return names;
}

const EngineRow& row_of(Engine engine) {
  for (const EngineRow& row : engine_table) {
    if (row.engine == engine) return row;
  }
  fail("engine", "there is none of number ", static_cast<int>(engine));
}

void EngineState::configure(const EngineOptions& options) {
  if (!options.card.empty())
    throw Error(concat("only the engine philox has a card, and this one is ", row().name));
}

void require_ability(std::string_view function, const EngineRow& row, bool EngineRow::* ability,
                     std::string_view what) {
  if (!(row.*ability))
    fail(function, "the engine ", row.name, " does not give ", what, "; use xorshift64");
}

void require_kernel_keys(const EngineRow& row) {
  if (!row.serves_kernels) throw Error(concat("expected the engine xorshift64, got ", row.name));
}

}  // namespace detail

std::string_view name(Engine engine) { return detail::row_of(engine).name; }

Engine parse_engine(std::string_view text) {
  return detail::engine_table[detail::find_name("engine", text, detail::engine_names())].engine;
}

std::ostream& operator<<(std::ostream& out, Engine engine) { return out << name(engine); }

namespace {

using detail::LockedState;

constexpr std::string_view state_heading = "kindling-generator-1";

std::unique_ptr<detail::EngineState> new_state(Engine engine, std::uint64_t seed,
                                               const EngineOptions& options = {}) {
  const detail::EngineRow& row = detail::row_of(engine);
  auto state = row.start(row, seed);
  state->configure(options);
  return state;
}

void refuse_borrowed(std::string_view function, const LockedState& state) {
  if (state->is_borrowed())
    detail::fail(function, "this generator's state is in the application's pool");
}

template <class Label>
Generator forked(const Generator& parent, Label label) {
  const LockedState state(parent);
  refuse_borrowed("fork", state);
  if (!state->row().forks) {
    detail::fail("fork", state->row().name,
                 " is one sequence and cannot fork; use the engine xorshift64");
  }
  Generator child;
  child.impl().state =
      state->fork([&](detail::Key key) { return detail::key_of_fork(key, label); });
  return child;
}

}  // namespace

Generator::Generator(std::uint64_t seed, Engine engine, const EngineOptions& options)
    : impl_(std::make_shared<detail::GeneratorImpl>()) {
  impl_->state = detail::located("Generator", [&] { return new_state(engine, seed, options); });
}

EngineOptions Generator::options() const { return LockedState(*this)->options(); }
Engine Generator::engine() const { return LockedState(*this)->row().engine; }

std::uint64_t Generator::initial_seed() const {
  const LockedState state(*this);
  refuse_borrowed("initial_seed", state);
  return state->seed();
}

const Generator& Generator::manual_seed(std::uint64_t seed) const {
  const LockedState state(*this);
  refuse_borrowed("manual_seed", state);
  state.replace(new_state(state->row().engine, seed, state->options()));
  return *this;
}

std::uint64_t Generator::seed() const {
  std::random_device entropy;
  const std::uint64_t drawn = std::uniform_int_distribution<std::uint64_t>()(entropy);
  detail::on_behalf_of("seed", [&] { manual_seed(drawn); });
  return drawn;
}

Generator Generator::fork_number(std::uint64_t number) const { return forked(*this, number); }
Generator Generator::fork(std::string_view name) const { return forked(*this, name); }

std::string Generator::get_state() const {
  const LockedState state(*this);
  refuse_borrowed("get_state", state);
  return detail::concat(state_heading, ' ', state->row().name, ' ', state->seed(), ' ',
                        state->text(), " end");
}

void Generator::set_state(std::string_view state) const {
  const auto require = [&](bool is_well_formed) {
    if (is_well_formed) return;
    detail::fail("set_state", "expected the text of get_state(), got ", detail::in_quotes(state));
  };
  std::istringstream words{std::string(state)};
  words.imbue(std::locale::classic());
  std::string word;
  std::uint64_t seed = 0;
  require(words >> word && word == state_heading && words >> word >> seed);
  auto read = new_state(parse_engine(word), seed);
  read->read_text(words);
  require(words >> word && word == "end" && !(words >> word));

  const LockedState current(*this);
  refuse_borrowed("set_state", current);
  current.replace(std::move(read));
}

void detail::RandomCall::draw_rows(const Distribution& distribution,
                                   const RowDestination& to) const {
  fill_rows_through_host(to, [&](const Destination& box) { draw(distribution, box); });
}

std::uint64_t detail::LockedState::place_for_child() const {
  return scalar::lane_state(
      key_of_seed(fingerprint(concat(impl_.state->seed(), ' ', impl_.state->text()))),
      impl_.children++);
}

const Generator& default_generator() {
  static const Generator generator;
  return generator;
}

const Generator& manual_seed(std::uint64_t seed) { return default_generator().manual_seed(seed); }
std::uint64_t seed() { return default_generator().seed(); }
std::uint64_t initial_seed() { return default_generator().initial_seed(); }

void set_default_engine(Engine engine, const EngineOptions& options) {
  const LockedState state(default_generator());
  state.replace(detail::located("set_default_engine",
                                [&] { return new_state(engine, state->seed(), options); }));
}

}  // namespace kindling
