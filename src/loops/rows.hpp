// Rows of a tensor that ids name, and the ways to fill host memory with them.

#pragma once

#include "backend/threads.hpp"
#include "core/dtype.hpp"
#include "loops/destination.hpp"

namespace kindling::detail {

/// Integers of any dtype, in memory that the kernel can reach.
struct RowIds {
  const void* data;
  DType dtype;
  std::int64_t stride;

  /// A uint64 of 2^63 or more comes out negative.
  KINDLING_HOST_DEVICE std::int64_t operator[](std::int64_t p) const {
    const auto as = [&](auto id) {
      return static_cast<std::int64_t>(static_cast<const decltype(id)*>(data)[p * stride]);
    };
    // clang-format off
    switch (dtype) {
      case DType::uint8: return as(std::uint8_t{});
      case DType::uint16: return as(std::uint16_t{});
      case DType::uint32: return as(std::uint32_t{});
      case DType::int8: return as(std::int8_t{});
      case DType::int16: return as(std::int16_t{});
      case DType::int32: return as(std::int32_t{});
      default: return as(std::int64_t{});
    }
    // clang-format on
  }
};

/// Row p of the memory is row ids[p] of `whole`. It is not empty. On the host the ids are in range,
/// and on a GPU they may not be.
struct RowDestination {
  ExecSpace exec_space;
  const Memory& memory;
  RowIds ids;
  const TensorInfo& whole;

  bool on_gpu() const { return exec_space.kind == ExecSpace::Kind::gpu; }
  std::int64_t count() const { return memory.sizes[0]; }
};

/// Throws for the first of these ids in host memory that is not in [0, rows).
void require_ids_below(std::string_view function, RowIds ids, std::int64_t count,
                       std::int64_t rows);

using BoxFiller = FunctionRef<void(const Destination&)>;

/// For a source with no kernel for rows. It sorts the ids and fills each range of consecutive ones
/// as a box, on the host. It allocates, and waits for a GPU.
void fill_rows_through_host(const RowDestination& to, BoxFiller fill);

/// The most values that a Gatherer is asked for at once. It may read and write that many.
inline constexpr int most_gathered = 512;
/// Makes the real values of these numbers, in consecutive memory. A complex element has two.
using Gatherer = FunctionRef<void(const std::uint64_t* numbers, int count, void* values)>;

/// Fills rows on the host. Short rows are gathered many at a time, and long ones are made as boxes.
void fill_rows_on_host(const Label& label, const RowDestination& to, Numbering numbering,
                       Gatherer gather, BoxFiller fill);

}  // namespace kindling::detail
