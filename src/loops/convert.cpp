// Converts runs by steps that have vector instructions, and gathers and scatters buffers.

#include "loops/convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/simd.hpp"
#include "core/dtype.hpp"
#include "loops/runs.hpp"
#include "loops/vectors.hpp"

namespace kindling::detail {
namespace {

constexpr bool is_half_dtype(DType dtype) { return dtype == float16 || dtype == bfloat16; }
constexpr bool is_real_dtype(DType dtype) {
  return is_half_dtype(dtype) || dtype == float32 || dtype == float64;
}

/// Gives the next dtype on the way, so that a few dozen loops serve all pairs of dtypes. convert()
/// also reaches a 16-bit float through float.
constexpr DType step_toward(DType to, DType from) {
  if (is_half_dtype(from)) return float32;
  if (from == bool_ || from == uint8 || from == int8 || from == uint16 || from == int16)
    return int32;
  if (from == uint32) return int64;
  if (is_half_dtype(to) && from != float32) return float32;
  return is_real_dtype(from) && !is_real_dtype(to) && to != bool_ ? int32 : to;
}

template <class To, class From>
constexpr bool is_one_step() {
  if constexpr (has_parts<From> || has_parts<To>) {
    return false;
  } else {
    return dtype_of<From> != uint64 && dtype_of<From> != dtype_of<To> &&
           step_toward(dtype_of<To>, dtype_of<From>) == dtype_of<To>;
  }
}

/// Returns false if it could not: reals go through int32 only if they all fit it.
template <class To, class From>
bool take_step(To* to, const From* from, std::int64_t count) {
  if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, std::int32_t>) {
    int misfits = 0;
    vectorised([=, found = &misfits] {
      int sum = 0;
      for (std::int64_t i = 0; i < count; ++i) sum += std::abs(from[i]) < From{0x1p31} ? 0 : 1;
      *found = sum;
    });
    if (misfits > 0) return false;
    for_each_lane(count, [=](std::int64_t i) { to[i] = static_cast<To>(from[i]); });
  } else {
    // Compilers do not vectorise loads of bool.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From>;
    const auto* stored = reinterpret_cast<const Stored*>(from);
    for_each_lane(count, [=](std::int64_t i) { to[i] = convert<To>(stored[i]); });
  }
  return true;
}

bool take_step(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count) {
  return visit_dtype(from_dtype, [&](auto source) {
    return visit_dtype(to_dtype, [&](auto target) {
      using From = decltype(source);
      using To = decltype(target);
      if constexpr (is_one_step<To, From>()) {
        return take_step(static_cast<To*>(to), static_cast<const From*>(from), count);
      } else {
        return false;
      }
    });
  });
}

void convert_one_by_one(DType to_dtype, void* to, DType from_dtype, const void* from,
                        std::int64_t count) {
  visit_dtype(from_dtype, [&](auto source) {
    visit_dtype(to_dtype, [&](auto target) {
      using To = decltype(target);
      for (std::int64_t i = 0; i < count; ++i)
        static_cast<To*>(to)[i] = convert<To>(static_cast<const decltype(source)*>(from)[i]);
    });
  });
}

constexpr std::int64_t converted_at_once = 1024;

void convert_piece(DType to_dtype, void* to, DType from_dtype, const void* from,
                   std::int64_t count) {
  alignas(64) std::int64_t between[2][converted_at_once];
  for (int step = 0; from_dtype != to_dtype; ++step) {
    const DType next = step_toward(to_dtype, from_dtype);
    void* place = next == to_dtype ? to : between[step % 2];
    if (!take_step(next, place, from_dtype, from, count))
      return convert_one_by_one(to_dtype, to, from_dtype, from, count);
    from_dtype = next;
    from = place;
  }
}

}  // namespace

void convert_run(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count) {
  if (to_dtype == from_dtype) {
    std::memcpy(to, from, count * element_size(to_dtype));
  } else if (is_complex(to_dtype) || is_complex(from_dtype)) {
    convert_one_by_one(to_dtype, to, from_dtype, from, count);
  } else {
    for (std::int64_t done = 0; done < count; done += converted_at_once) {
      convert_piece(to_dtype, static_cast<std::byte*>(to) + done * element_size(to_dtype),
                    from_dtype,
                    static_cast<const std::byte*>(from) + done * element_size(from_dtype),
                    std::min(converted_at_once, count - done));
    }
  }
}

namespace {

/// Shorter rows are not worth a call each.
constexpr std::int64_t long_row = 16;

Matrix consecutive_like(const Matrix& model, std::byte* data) {
  return {data, model.dtype, model.rows, model.columns, model.columns, 1};
}

template <class T>
void move_elements(const Matrix to, const Matrix from) {
  auto* target = reinterpret_cast<T*>(to.data);
  const auto* source = reinterpret_cast<const T*>(from.data);
  const auto move = [=](std::int64_t row, std::int64_t column) {
    target[row * to.row_stride + column * to.column_stride] =
        source[row * from.row_stride + column * from.column_stride];
  };
  if (to.columns < long_row) {
    for (std::int64_t column = 0; column < to.columns; ++column) {
      for (std::int64_t row = 0; row < to.rows; ++row) move(row, column);
    }
    return;
  }
  for (std::int64_t row = 0; row < to.rows; ++row) {
    if (to.column_stride == 1 && from.column_stride == 0) {
      std::fill_n(target + row * to.row_stride, to.columns, T{source[row * from.row_stride]});
    } else {
      for (std::int64_t column = 0; column < to.columns; ++column) move(row, column);
    }
  }
}

void move_matrix(const Matrix& to, const Matrix& from, Stores stores) {
  const std::int64_t width = element_size(to.dtype);
  if (to.is_consecutive() && from.is_consecutive())
    return copy_bytes(to.data, from.data, to.count() * width, stores);
  if (to.column_stride == 1 && from.column_stride == 1 && to.columns >= long_row) {
    for (std::int64_t row = 0; row < to.rows; ++row) {
      copy_bytes(to.data + row * to.row_stride * width, from.data + row * from.row_stride * width,
                 to.columns * width, stores);
    }
  } else if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride > 1) {
    scatter_buffer(
        {from.data, from.column_stride, to.data, 1, to.row_stride, to.columns, to.rows, false},
        width);
  } else {
    visit_width(width, [&](auto bits) { move_elements<decltype(bits)>(to, from); });
  }
}

/// Groups the runs so that each group fills a buffer. If an input is transposed, its fastest axis
/// gives the rows, so that whole cache lines of it are read.
RunLoop<3> loop_over_buffers(const LoopNest<3>& nest, std::int64_t widest) {
  RunLoop<3> loop(nest);
  std::optional<int> transposed;
  for (const int input : {2, 1}) {
    for (int d = 0; d < loop.outer.rank && loop.along.stride[input] > 1; ++d) {
      if (loop.outer.axes[d].stride[input] == 1) transposed = d;
    }
  }
  loop.across = loop.outer.take(transposed ? transposed : loop.outer.last_axis());
  const std::int64_t room = CacheBuffer::bytes / widest;
  const std::int64_t columns =
      room / (transposed ? std::min<std::int64_t>(loop.across.size, 64) : 1);
  loop.grain = loop.longest = loop.along.size <= columns ? loop.along.size : columns - columns % 16;
  loop.rows = room / loop.grain;
  if (loop.rows > 16) loop.rows -= loop.rows % 16;
  return loop;
}

}  // namespace

const void* CacheBuffer::read(const Matrix& from, DType dtype) {
  const bool converts = dtype != from.dtype;
  if (from.is_consecutive() && !converts) return from.data;
  const Matrix gathered =
      from.is_consecutive() ? from : consecutive_like(from, converts ? in_own_dtype_ : held_);
  if (!from.is_consecutive()) move_matrix(gathered, from, Stores::cached);
  if (converts) convert_run(dtype, held_, from.dtype, gathered.data, from.count());
  return held_;
}

void* CacheBuffer::place_for(const Matrix& to, DType dtype, Stores stores) {
  return to.is_consecutive() && stores == Stores::cached && dtype == to.dtype ? to.data : held_;
}

void CacheBuffer::write(const Matrix& to, const void* values, DType dtype, Stores stores) {
  if (values == to.data) return;
  auto* source = static_cast<std::byte*>(const_cast<void*>(values));
  if (dtype != to.dtype) {
    source = to.is_consecutive() && stores == Stores::cached ? to.data : in_own_dtype_;
    convert_run(to.dtype, source, dtype, values, to.count());
  }
  if (source != to.data) move_matrix(to, consecutive_like(to, source), stores);
}

void map_runs(const Label& label, ExecSpace exec_space, const Mapped& out, const Mapped& a,
              const Mapped& b, const RunKernel* kernel) {
  const Shape& sizes = out.memory.sizes;
  if (product(sizes) == 0) return;
  const Mapped* const arrays[] = {&out, &a, &b};
  Shape strides[3];
  std::int64_t widest = 1;
  for (int i = 0; i < 3; ++i) {
    const Memory& memory = arrays[i]->memory;
    strides[i] = broadcast_strides(memory.sizes, memory.strides, sizes);
    widest = std::max({widest, element_size(memory.dtype), element_size(arrays[i]->as)});
  }
  RunLoop<3> loop = loop_over_buffers({sizes, {&strides[0], &strides[1], &strides[2]}}, widest);
  if (kernel == nullptr)
    loop.stores = stores_for(out.memory.data, product(sizes) * element_size(out.memory.dtype));

  for_each_run(label, exec_space, loop, widest, [&](const Runs<3>& runs) {
    const auto matrix = [&](int i) {
      const Memory& memory = arrays[i]->memory;
      auto* first =
          static_cast<std::byte*>(memory.data) + runs.offset[i] * element_size(memory.dtype);
      return Matrix{first,       memory.dtype,          runs.rows,
                    runs.length, loop.across.stride[i], loop.along.stride[i]};
    };
    CacheBuffer buffers[3];
    const void* values = buffers[1].read(matrix(1), a.as);
    if (kernel != nullptr) {
      void* results = buffers[0].place_for(matrix(0), out.as, loop.stores);
      (*kernel)(results, values, &b == &a ? values : buffers[2].read(matrix(2), b.as),
                runs.rows * runs.length);
      values = results;
    }
    buffers[0].write(matrix(0), values, out.as, loop.stores);
  });
}

}  // namespace kindling::detail
