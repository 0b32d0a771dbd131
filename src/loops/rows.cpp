// Fills host memory with rows, as boxes or from their elements' numbers.

#include "loops/rows.hpp"

#include <numeric>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"

namespace kindling::detail {
namespace {

/// Starting a box takes about as long as writing this many bytes. Gathering one value takes a 64th
/// of that.
constexpr std::int64_t box_effort = 4096;

std::int64_t elements_per_row(const RowDestination& to) {
  return product(to.memory.sizes) / to.count();
}

/// Visits the rows place_of(0), place_of(1) and so on.
void fill_boxes(const Label& label, const RowDestination& to,
                FunctionRef<std::int64_t(std::int64_t)> place_of, BoxFiller fill) {
  const auto fill_range = [&](ExecSpace exec_space, std::int64_t begin, std::int64_t end) {
    Memory memory = to.memory;
    Shape offset = Shape::filled(memory.sizes.size(), 0);
    for (std::int64_t& length = memory.sizes[0]; begin < end; begin += length) {
      const std::int64_t place = place_of(begin);
      offset[0] = to.ids[place];
      for (length = 1; begin + length < end && place_of(begin + length) == place + length &&
                       to.ids[place + length] == offset[0] + length;)
        ++length;
      memory.data = static_cast<std::byte*>(to.memory.data) +
                    place * memory.strides[0] * element_size(memory.dtype);
      fill({exec_space, memory, offset, to.whole});
    }
  };
  const std::int64_t row_bytes = elements_per_row(to) * element_size(to.whole.dtype);
  if (row_bytes >= 1 << 20) return fill_range(to.exec_space, 0, to.count());
  parallel_ranges(label, {to.exec_space, to.count(), to.count() * (row_bytes + box_effort)},
                  [&](std::int64_t begin, std::int64_t end) {
                    fill_range({ExecSpace::Kind::calling_thread}, begin, end);
                  });
}

void fill_in_ascending_order(const RowDestination& to, BoxFiller fill) {
  std::vector<std::int64_t> places(to.count());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](std::int64_t p) { return to.ids[p]; });
  fill_boxes({"fill_rows", "sorted_boxes"}, to, [&](std::int64_t i) { return places[i]; }, fill);
}

/// The offsets of a row's real values from its start, in the whole tensor's numbers and in memory.
struct RowPattern {
  int length = 0;
  std::int64_t row_in_numbers;
  std::int64_t row_in_memory;
  std::int64_t in_numbers[most_gathered];
  std::int64_t in_memory[most_gathered];

  RowPattern(const RowDestination& to, Numbering numbering) {
    const std::int64_t parts = is_complex(to.whole.dtype) ? 2 : 1;
    const Shape steps = number_strides(to.whole, numbering);
    row_in_numbers = steps[0] * parts;
    row_in_memory = to.memory.strides[0] * parts;
    Shape sizes = to.memory.sizes;
    sizes[0] = 1;
    const Indexer<2> row(LoopNest<2>(sizes, {&steps, &to.memory.strides}));
    for (; length < row.count() * parts; ++length) {
      const auto at = row.offsets(length / parts);
      in_numbers[length] = at.of[0] * parts + length % parts;
      in_memory[length] = at.of[1] * parts + length % parts;
    }
  }
};

template <class Bits>
void gather_rows(const RowDestination& to, const RowPattern& row, Gatherer gather,
                 std::int64_t first, std::int64_t end) {
  alignas(64) std::uint64_t numbers[most_gathered] = {};
  alignas(64) Bits values[most_gathered];
  const RowIds ids = to.ids;
  const int length = row.length;
  for (std::int64_t rows = 0; first < end; first += rows) {
    rows = std::min<std::int64_t>(most_gathered / length, end - first);
    for (std::int64_t r = 0; r < rows; ++r) {
      const std::int64_t start = ids[first + r] * row.row_in_numbers;
      for (int j = 0; j < length; ++j) numbers[r * length + j] = start + row.in_numbers[j];
    }
    gather(numbers, static_cast<int>(rows * length), values);
    Bits* out = static_cast<Bits*>(to.memory.data) + first * row.row_in_memory;
    for (int j = 0; j < length; ++j) {
      for (std::int64_t r = 0; r < rows; ++r)
        out[r * row.row_in_memory + row.in_memory[j]] = values[r * length + j];
    }
  }
}

}  // namespace

void require_ids_below(std::string_view function, RowIds ids, std::int64_t count,
                       std::int64_t rows) {
  for (std::int64_t p = 0; p < count; ++p) {
    const std::int64_t id = ids[p];
    if (id >= 0 && id < rows) continue;
    fail(function, "expected ids in [0, ", rows, "), got ",
         ids.dtype == uint64 ? Scalar(static_cast<std::uint64_t>(id)) : Scalar(id), " at ", p);
  }
}

void fill_rows_through_host(const RowDestination& to, BoxFiller fill) {
  if (!to.on_gpu()) return fill_in_ascending_order(to, fill);
  const Device device = device_of(to.exec_space);
  fence(to.exec_space);
  const Memory given{const_cast<void*>(to.ids.data), to.ids.dtype, {to.count()}, {to.ids.stride}};
  const Tensor ids = on_host(borrow(given, device, nullptr));
  const RowIds host_ids{ids.data_ptr(), ids.dtype(), 1};
  require_ids_below("fill_rows", host_ids, to.count(), to.whole.sizes[0]);
  const Tensor made = new_contiguous("fill_rows", to.memory.sizes, to.whole.dtype, {});
  fill_in_ascending_order({{}, memory_of(made), host_ids, to.whole}, fill);
  copy_elements(borrow(to.memory, device, nullptr), made);
  synchronize();
}

void fill_rows_on_host(const Label& label, const RowDestination& to, Numbering numbering,
                       Gatherer gather, BoxFiller fill) {
  if (elements_per_row(to) > most_gathered / 2)
    return fill_boxes(label, to, [](std::int64_t place) { return place; }, fill);
  const RowPattern row(to, numbering);
  visit_width(element_size(real_dtype(to.whole.dtype)), [&](auto bits) {
    parallel_ranges(label, {to.exec_space, to.count(), to.count() * row.length * (box_effort / 64)},
                    [&](std::int64_t begin, std::int64_t end) {
                      gather_rows<decltype(bits)>(to, row, gather, begin, end);
                    });
  });
}

}  // namespace kindling::detail
