// Where a job's values go: a file, a comparison with one, or nowhere.

#pragma once

#include <cstddef>
#include <kindling/core/shape.hpp>

namespace kindling::detail {

/// Entries are named by their place in the job's Contents.
class Output {
 public:
  virtual ~Output() = default;

  /// Takes a box of an entry's values, which lie row-major in host memory.
  virtual void take(std::size_t entry, const Box& box, const std::byte* values) = 0;
  /// If not, it is given no values, and they stay on the device that made them.
  virtual bool wants_values() const { return true; }
  /// Whether what it takes counts as written.
  virtual bool stores() const { return false; }
  /// Whether it holds back as much as it should, so that the round must end.
  virtual bool is_full() const { return false; }
  /// Stores what it has held back. Collective.
  virtual void end_round() {}
  /// Begins to make durable what it has taken, without waiting.
  virtual void start_sync() {}
  /// Makes durable all that it has taken. Collective.
  virtual void sync() {}

  /// Whether all ranks must take part in each `take`. If so the job works in turns: all call
  /// begin_turn, and then each calls take or pass_turn once.
  virtual bool is_collective() const { return false; }
  virtual void begin_turn(std::size_t /*entry*/) {}
  virtual void pass_turn(std::size_t /*entry*/) {}
};

class Discard final : public Output {
 public:
  void take(std::size_t /*entry*/, const Box& /*box*/, const std::byte* /*values*/) override {}
  bool wants_values() const override { return false; }
};

}  // namespace kindling::detail
