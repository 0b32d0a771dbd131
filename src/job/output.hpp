// Where a job's values go: a file, a comparison with one, or nowhere.

#pragma once

#include <cstddef>
#include <kindling/core/shape.hpp>

namespace kindling::detail {

/// An entry is identified by its index in the job's Contents.
class Output {
 public:
  virtual ~Output() = default;

  /// Takes a box of an entry's values, which lie row-major in host memory.
  virtual void take(std::size_t entry, const Box& box, const std::byte* values) = 0;
  /// If it is false, the output is given no values, and they stay on the device that made them.
  virtual bool wants_values() const { return true; }
  /// Whether what it takes counts as written.
  virtual bool stores() const { return false; }
  /// Whether its buffer is full, so that the round must end.
  virtual bool is_full() const { return false; }
  /// Writes what it has buffered. It is collective.
  virtual void end_round() {}
  /// Begins to make durable what it has taken, without waiting.
  virtual void start_sync() {}
  /// Makes durable all that it has taken. Collective.
  virtual void sync() {}

  /// Whether all ranks must take part in each write. If so, all call begin_collective_write, and
  /// then each calls either take or write_nothing once.
  virtual bool is_collective() const { return false; }
  virtual void begin_collective_write(std::size_t /*entry*/) {}
  virtual void write_nothing(std::size_t /*entry*/) {}
};

class Discard final : public Output {
 public:
  void take(std::size_t /*entry*/, const Box& /*box*/, const std::byte* /*values*/) override {}
  bool wants_values() const override { return false; }
};

}  // namespace kindling::detail
