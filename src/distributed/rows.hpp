// The ways between the ranks that name rows by id and those that keep the rows in order.

#pragma once

#include <kindling/core/tensor.hpp>

#include "distributed/communicator.hpp"

namespace kindling::detail {

/// Each rank keeps a range of the rows, in proportion to the ids that it names. They meet in
/// rounds, in which no keeper takes more ids than it has room for. All that is not const is
/// collective.
class RowRoutes {
 public:
  /// Throws on every rank unless all ids are integers in [0, rows).
  RowRoutes(std::string_view function, const Tensor& ids, std::int64_t rows, const Team& team);

  std::int64_t first_kept() const { return boundaries_[team_.rank()]; }
  std::int64_t kept() const { return boundaries_[team_.rank() + 1] - first_kept(); }
  /// The places of this rank's ids, by keeper. Rows travel in this order.
  const std::vector<int>& order() const { return order_; }

  /// Starts a round, and gives the ids that have come to this rank: at most `room`.
  std::vector<std::int64_t> next_round(std::int64_t room);
  /// Whether every id has had its round.
  bool is_done();
  /// From a row for each of order() to one for each id of this round, and back.
  void send(const void* own, void* of_round, std::int64_t row_bytes);
  void send_back(const void* of_round, void* own, std::int64_t row_bytes);

 private:
  void divide_rows(std::int64_t own, std::int64_t rows);
  void sort_by_keeper(const std::int64_t* ids, int count);

  const Team& team_;
  std::vector<std::int64_t> boundaries_;
  std::vector<int> order_;
  std::vector<std::int64_t> ordered_ids_;
  /// For each keeper, the ids that have not had their round.
  std::vector<int> waiting_;
  Team::Dealt outgoing_;
  Team::Dealt incoming_;
};

/// Of one row of a tensor. Throws if MPI cannot count them.
std::int64_t checked_row_bytes(std::string_view function, Shape sizes, DType dtype);

}  // namespace kindling::detail
