// The one list of engines.

#include "base/fail.hpp"
#include "base/names.hpp"
#include "random/engine.hpp"
#include "random/engine_names.hpp"
#include "random/mt19937/engine.hpp"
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
     .repeats = true},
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

}  // namespace detail

std::string_view name(Engine engine) { return detail::row_of(engine).name; }

Engine parse_engine(std::string_view text) {
  return detail::engine_table[detail::find_name("engine", text, detail::engine_names())].engine;
}

std::ostream& operator<<(std::ostream& out, Engine engine) { return out << name(engine); }

}  // namespace kindling
