// Moves rows between the ranks that name them by id and the ranks that own them in order.

#pragma once

#include <kindling/core/tensor.hpp>

#include "distributed/communicator.hpp"

namespace kindling::detail {

/// Each rank owns a range of the rows, in proportion to the number of ids that it names. Ids are
/// sent in rounds, in which no owner takes more than it has room for. Every method that is not
/// const is collective.
class RowRoutes {
 public:
  /// Throws on every rank unless all ids are integers in [0, rows).
  RowRoutes(std::string_view function, const Tensor& ids, std::int64_t rows,
            const Communicator& communicator);

  std::int64_t first_kept() const { return boundaries_[communicator_.rank()]; }
  std::int64_t kept() const { return boundaries_[communicator_.rank() + 1] - first_kept(); }
  /// The indices of this rank's ids, sorted by their owners. Rows travel in this order.
  const std::vector<int>& order() const { return order_; }

  /// Starts a round, and gives the ids that have come to this rank: at most `room`.
  std::vector<std::int64_t> next_round(std::int64_t room);
  /// Whether every id has been sent.
  bool is_done();
  /// These move a row for each id of this round to its owner, and back.
  void send(const void* own, void* of_round, std::int64_t row_bytes);
  void send_back(const void* of_round, void* own, std::int64_t row_bytes);

 private:
  void divide_rows(std::int64_t own, std::int64_t rows);
  void sort_by_keeper(const std::int64_t* ids, int count);

  const Communicator& communicator_;
  std::vector<std::int64_t> boundaries_;
  std::vector<int> order_;
  std::vector<std::int64_t> ordered_ids_;
  /// For each owner, the number of ids that have not been sent yet.
  std::vector<int> waiting_;
  Communicator::CountsAndStarts outgoing_;
  Communicator::CountsAndStarts incoming_;
};

/// Gives the bytes in one row of a tensor. It throws if they are too many for MPI's int.
std::int64_t checked_row_bytes(std::string_view function, Shape sizes, DType dtype);

}  // namespace kindling::detail
