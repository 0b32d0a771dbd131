// Ranks that work, and fail, together.

#pragma once

#include <mpi.h>

#include <cstdint>
#include <kindling/core/error.hpp>
#include <kindling/core/shape.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/memory.hpp"
#include "core/utility.hpp"

namespace kindling::detail {

/// This rank failed inside a collective call that the others have not left. Only MPI_Abort frees
/// them.
class Stranded : public SystemError {
 public:
  using SystemError::SystemError;
};

/// The ranks of a communicator. MPI_COMM_NULL is a team of one that needs no MPI.
/// Only gathering and exchanging cost a rank memory in proportion to their number.
class Team {
 public:
  explicit Team(MPI_Comm comm);

  MPI_Comm comm() const { return comm_; }
  bool uses_mpi() const { return comm_ != MPI_COMM_NULL; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_first() const { return rank_ == 0; }
  /// The ranks along each dimension, if the communicator has a Cartesian topology.
  std::optional<Shape> cartesian_grid() const;
  /// Calls `work` with the team of the ranks that share this one's node. Collective.
  void with_node(FunctionRef<void(const Team& node)> work) const;
  /// The same with the ranks that give the same `group`, which is not negative.
  void with_group(int group, FunctionRef<void(const Team& group)> work) const;

  void reduce(std::span<std::int64_t> values, MPI_Op operation) const;
  void reduce(std::span<double> values, MPI_Op operation) const;
  /// Modulo 2^64.
  void add_up(std::span<std::uint64_t> values) const;
  template <class T>
  T reduced(T value, MPI_Op operation) const {
    reduce(std::span<T>(&value, 1), operation);
    return value;
  }
  /// The sum of the values of the lower ranks.
  std::int64_t sum_before(std::int64_t value) const;
  /// Whether every rank gave this value.
  bool all_same(std::uint64_t value) const;
  std::string broadcast(std::string text, int root = 0) const;
  /// On the first rank, the values of all, in the order of the ranks.
  std::vector<std::int64_t> gather(std::vector<std::int64_t> values) const;

  /// The values of all ranks, on each.
  std::vector<std::int64_t> all_gather(std::int64_t value) const;
  /// Value r goes to rank r.
  std::vector<int> all_to_all(const std::vector<int>& values) const;
  /// How many items go to, or come from, each rank, and where in their buffer those start.
  struct Dealt {
    std::vector<int> counts;
    std::vector<int> starts;
  };
  void exchange(const void* sent, const Dealt& to, void* received, const Dealt& from,
                int item_bytes) const;

  /// Runs `work`; if it throws on any rank, every rank throws the error of the first that failed.
  void agree(FunctionRef<void()> work) const { settle(work, Patience::endless); }
  /// The same for work that is itself collective, and may leave the other ranks waiting inside it.
  /// A rank that fails and is not joined within seconds throws Stranded.
  void agree_after_collective(FunctionRef<void()> work) const { settle(work, Patience::seconds); }
  /// Runs `work` on the first rank alone.
  void on_first(FunctionRef<void()> work) const;

  /// Throws on every rank unless `description` is the same on all.
  void require_same(std::string_view function, std::string_view what,
                    const std::string& description) const;

 private:
  enum class Patience : std::uint8_t { endless, seconds };
  void settle(FunctionRef<void()> work, Patience patience) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

/// For the memory that a source keeps whole. Collective: if any node lacks it, all ranks throw.
void require_node_memory(std::string_view function, const Team& team, std::int64_t own_bytes);

}  // namespace kindling::detail
