// What a source of values provides. Each one is a file in sources/, and a line in sources.hpp.

#pragma once

#include <kindling/random/detail/draws.hpp>
#include <kindling/random/generator.hpp>
#include <optional>

#include "base/json.hpp"
#include "fill/rows.hpp"
#include "random/mass.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

struct EngineRow;

struct Constant {
  RawElement value{};
  /// For `empty`: memory is left as it is, and files store zeros.
  bool unspecified = false;
};

class Source {
 public:
  virtual ~Source() = default;

  /// Called in StandardFloatMode, and from any number of threads at once.
  virtual void fill(const Destination& to) const = 0;
  /// The same for rows by id, of a source that repeats.
  virtual void fill_rows(const RowDestination& to) const = 0;
  /// For a Sampler, if each element follows from one turn. Throws if only the engine is amiss.
  virtual std::optional<Draws> draws() const { return std::nullopt; }

  /// Whether few of its values differ from zero. If so, fill_nonzero writes just those.
  virtual bool is_mostly_zero() const { return false; }
  virtual void fill_nonzero(const Destination& to) const { fill(to); }

  /// Throws, as `function`, if that engine cannot give its values.
  virtual void require_engine(std::string_view /*function*/, const EngineRow& /*engine*/,
                              const Arrangement& /*tensor*/) const {}
  /// Takes what a random source needs from its generator, once, before the first fill.
  virtual void bind(const Generator& /*generator*/, const Arrangement& /*tensor*/) {}
  /// What a recipe records beyond its factory's arguments. Reading it takes the place of bind.
  virtual void write_json(Json& /*json*/, const Arrangement& /*tensor*/) const {}
  virtual void read_json(const Json& /*json*/, Arrangement& /*tensor*/) {}

  /// The value of all elements, if they are equal.
  virtual std::optional<Constant> constant() const { return std::nullopt; }
  /// Whether a box has the same values each time.
  virtual bool repeats() const { return true; }
  virtual std::optional<std::uint64_t> seed() const { return std::nullopt; }
  /// The fraction of the values that falls into a bin, if they have a distribution.
  virtual std::optional<double> fraction_in(const Bin& /*bin*/) const { return std::nullopt; }

  /// Whether values come in the tensor's memory order, so that a box with gaps in that is slow.
  virtual bool follows_memory_order() const { return false; }
  /// Whether an element needs work on its neighbours, so that a thin box is slow.
  virtual bool reaches_neighbours() const { return false; }
  /// Whether only the host can make its values, so that on a GPU they are a copy.
  virtual bool needs_host() const { return false; }
  /// Throws if values cannot be made here and now on that device.
  virtual void require_usable(std::string_view /*function*/, Device /*device*/) const {}
  /// The memory that it keeps from one box to the next, until release().
  virtual std::int64_t bytes_kept() const { return 0; }
  virtual void release() const {}
};

}  // namespace kindling::detail
