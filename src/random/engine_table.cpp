// The one list of engines.

#include "base/fail.hpp"
#include "base/names.hpp"
#include "random/engine.hpp"
#include "random/engine_names.hpp"
#include "random/mt19937/engine.hpp"
#include "random/philox/engine.hpp"
#include "random/pools/engine.hpp"
#include "random/xorshift64/engine.hpp"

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
     .needs_host = true},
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

}  // namespace kindling
