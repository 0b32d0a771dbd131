// Where a job's values go: a file, or nowhere.

#pragma once

#include "job/slab_maker.hpp"

namespace kindling::detail {

class Output {
 public:
  virtual ~Output() = default;

  /// Takes a slab whose digest is set. An entry is identified by its index in the job's Contents.
  virtual void take(std::size_t entry, const MadeSlab& made) = 0;
  /// Memory in which the next slab can be made, so that take() need not copy it, or null.
  virtual std::byte* room_for(const Slab& /*slab*/) { return nullptr; }
  /// If it is false, the output is given no values, and they stay on the device that made them.
  virtual bool stores() const { return true; }
  /// Returns once the system has all that this rank gave it.
  virtual void flush() {}
  /// Makes that durable.
  virtual void sync() {}

  enum class Pace : std::uint8_t {
    /// No rank waits for another.
    own,
    /// All ranks call end_round after some slabs. That, flush and sync are collective.
    rounds,
    /// Besides, all take part in each write. They call begin_collective_write, and then either take
    /// or write_nothing.
    collective
  };
  virtual Pace pace() const { return Pace::own; }
  /// Whether its buffer is full, so that the round must end.
  virtual bool is_full() const { return false; }
  virtual void end_round() {}
  virtual void begin_collective_write(std::size_t /*entry*/) {}
  virtual void write_nothing(std::size_t /*entry*/) {}
};

class Discard final : public Output {
 public:
  void take(std::size_t /*entry*/, const MadeSlab& /*made*/) override {}
  bool stores() const override { return false; }
};

}  // namespace kindling::detail
