#include "random/torch_stream.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/storage.hpp"
#include "core/strides.hpp"
#include "random/host_kernels.hpp"
#include "random/mt19937_words.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t block = 16;
/// Values made at a time: they take two words each at most, and may start inside a block.
constexpr std::int64_t piece_size = mt_most_words / 2;
constexpr std::int64_t least_inside_out_shuffle = 214748364;

std::int64_t whole_batches(std::int64_t count) { return ceil_div(count, mt_batch) * mt_batch; }

/// A stretch of words from the start of a call.
class Words {
 public:
  Words(const Stream& stream, std::uint64_t position, std::int64_t count) {
    mt_words(static_cast<std::uint32_t>(stream.seed), position, count, words_);
  }
  const std::uint32_t* data() const { return words_; }
  std::uint64_t wide(std::int64_t i) const {
    return std::uint64_t{words_[2 * i]} << 32 | words_[2 * i + 1];
  }
  std::uint64_t low_53_bits(std::int64_t i) const { return wide(i) << 11 >> 11; }

 private:
  alignas(64) std::uint32_t words_[mt_most_words];
};

/// Box-Muller in double. `place` gives the indices of pair p's radius and angle among the wide
/// words, and of its cosine and sine among the values.
template <class Place>
void double_normals(const Draw& draw, const Words& words, std::int64_t pairs, double* values,
                    const Place& place) {
  std::uint64_t radii[piece_size / 2];
  std::uint64_t angles[piece_size / 2];
  double cosines[piece_size / 2];
  double sines[piece_size / 2];
  for (std::int64_t p = 0; p < whole_batches(pairs); ++p) {
    radii[p] = p < pairs ? words.wide(place(p).radius) : 0;
    angles[p] = p < pairs ? words.wide(place(p).angle) : 0;
  }
  mt_normal_pairs(draw, radii, angles, whole_batches(pairs), cosines, sines);
  for (std::int64_t p = 0; p < pairs; ++p) {
    values[place(p).cosine] = cosines[p];
    values[place(p).sine] = sines[p];
  }
}

struct PairPlace {
  std::int64_t radius, angle, cosine, sine;
};

/// Makes the values from `first` on, up to `count` of them, and says how many it made.
class Piece {
 public:
  Piece(const TorchCall& call, const Stream& stream, std::int64_t first, std::int64_t count,
        void* out)
      : call_(call),
        draw_(call.draw),
        stream_(stream),
        first_(first),
        count_(std::min(count, piece_size)),
        out_(out) {}

  std::int64_t integers() {
    const std::int64_t each = words_a_value(draw_);
    const Words words(stream_, stream_.word + each * first_, each * count_);
    std::int64_t values[piece_size];
    for (std::int64_t i = 0; i < count_; ++i) {
      if (draw_.kind == Draw::Kind::bernoulli) {
        values[i] = words.low_53_bits(i) < draw_.range ? 1 : 0;
      } else {
        const std::uint64_t offset =
            each == 2 ? words.wide(i) % draw_.range
                      : words.data()[i] % static_cast<std::uint32_t>(draw_.range);
        values[i] = static_cast<std::int64_t>(draw_.low + offset);
      }
    }
    finish_integers(draw_.dtype, values, count_, out_);
    return count_;
  }

  std::int64_t uniforms() {
    const std::int64_t each = words_a_value(draw_);
    const Words words(stream_, stream_.word + each * first_, each * count_);
    if (draw_.dtype == float64) {
      for (std::int64_t i = 0; i < count_; ++i) {
        const double unit = static_cast<double>(words.low_53_bits(i)) * 0x1p-53;
        doubles_[i] = std::fma(unit, draw_.scale, draw_.shift);
      }
    } else {
      mt_uniforms(draw_, words.data(), whole_batches(count_), singles_);
    }
    finish(0);
    // A value that was rounded up to the upper bound becomes the lower one.
    visit_width(element_size(draw_.dtype), [&](auto bits) {
      if constexpr (std::is_integral_v<decltype(bits)>) {
        auto* values = static_cast<decltype(bits)*>(out_);
        const decltype(bits) high = cast_scalar(draw_.high, draw_.dtype).words[0];
        const decltype(bits) low = cast_scalar(draw_.shift, draw_.dtype).words[0];
        const decltype(bits) sign =
            (high << 1 & static_cast<decltype(bits)>(-1)) == 0 ? 1ULL << (8 * sizeof bits - 1) : 0;
        std::replace_if(
            values, values + count_, [&](auto value) { return (value | sign) == (high | sign); },
            low);
      }
    });
    return count_;
  }

  std::int64_t block_normals() {
    // Unless 16 divides the count, the last 16 values are a block of their own, drawn afterwards.
    const std::int64_t tail = call_.reals % block == 0 ? call_.reals : call_.reals - block;
    const std::int64_t skipped = first_ < tail ? first_ % block : first_ - tail;
    const std::int64_t start = first_ < tail ? first_ - skipped : tail_position(call_);
    count_ =
        std::min(count_, first_ < tail ? std::min(tail - first_, piece_size - skipped) : block);
    const std::int64_t made = ceil_div(skipped + count_, block) * block;
    const std::int64_t each = words_a_value(draw_);
    const Words words(stream_, stream_.word + each * start, each * made);
    if (draw_.dtype == float64) {
      double_normals(draw_, words, made / 2, doubles_, [](std::int64_t p) {
        const std::int64_t i = p / 8 * block + p % 8;
        return PairPlace{i, i + 8, i, i + 8};
      });
    } else {
      mt_normal_blocks(draw_, words.data(), whole_batches(made), singles_);
    }
    return finish(skipped);
  }

  std::int64_t paired_normals() {
    const bool is_spare = stream_.spare && first_ == 0;
    const std::int64_t fresh = first_ - (stream_.spare ? 1 : 0);
    const std::int64_t skipped = is_spare ? 1 : fresh % 2;
    count_ = is_spare ? 1 : std::min(count_, piece_size - skipped);
    const std::int64_t pairs = ceil_div(skipped + count_, 2);
    const Words words(stream_, is_spare ? stream_.spare.value_or(0) : stream_.word + fresh / 2 * 4,
                      4 * pairs);
    double_normals(draw_, words, pairs, doubles_,
                   [](std::int64_t p) { return PairPlace{2 * p + 1, 2 * p, 2 * p, 2 * p + 1}; });
    if (draw_.dtype != float64) std::copy_n(doubles_, 2 * pairs, singles_);
    return finish(skipped);
  }

  static std::int64_t words_a_value(const Draw& draw) {
    if (draw.kind == Draw::Kind::integer) return draw.range >= 1 << 28 ? 2 : 1;
    return draw.kind == Draw::Kind::bernoulli || draw.dtype == float64 ? 2 : 1;
  }

  static std::int64_t tail_position(const TorchCall& call) {
    return element_size(call.draw.dtype) == 2 ? call.reals / block * block : call.reals;
  }

 private:
  std::int64_t finish(std::int64_t skipped) {
    void* values = singles_ + skipped;
    if (draw_.dtype == float64) values = doubles_ + skipped;
    finish_reals(draw_, stream_.key, first_, count_, values, out_);
    return count_;
  }

  alignas(64) float singles_[piece_size];
  alignas(64) double doubles_[piece_size];
  const TorchCall& call_;
  const Draw& draw_;
  const Stream& stream_;
  std::int64_t first_;
  std::int64_t count_;
  void* out_;
};

bool draws_pairs(const TorchCall& call) {
  return call.draw.kind == Draw::Kind::normal && (call.reals < block || !call.contiguous);
}

}  // namespace

WordUse TorchCall::word_use() const {
  if (draws_pairs(*this)) return {.paired_normals = static_cast<std::uint64_t>(reals)};
  const bool has_tail = draw.kind == Draw::Kind::normal && reals % block != 0;
  const std::uint64_t values = has_tail ? Piece::tail_position(*this) + block : reals;
  return {.words = values * Piece::words_a_value(draw)};
}

void TorchCall::run(const Stream& stream, std::int64_t first, std::int64_t count, void* out) const {
  auto make = &Piece::integers;
  if (draw.kind == Draw::Kind::uniform) make = &Piece::uniforms;
  if (draw.kind == Draw::Kind::normal) {
    make = draws_pairs(*this) ? &Piece::paired_normals : &Piece::block_normals;
  }
  for (std::int64_t done = 0; done < count;) {
    Piece piece(*this, stream, first + done, count - done,
                static_cast<std::byte*>(out) + done * element_size(draw.dtype));
    done += (piece.*make)();
  }
}

WordUse torch_randperm_use(std::int64_t size) {
  const auto count = static_cast<std::uint64_t>(size);
  return {.words = size < least_inside_out_shuffle ? count - (size > 0 ? 1 : 0) : 2 * count};
}

void require_torch_randperm_fits(std::int64_t size) {
  if (size < 1 << 20) return;  // asking the system would cost more than the shuffle
  const std::int64_t available = available_host_memory();
  if (size > available / 8) {
    fail("randperm", "with mt19937 each process holds the whole order, 8 bytes for each of ", size,
         " elements, and only ", available,
         " bytes are available; the engine xorshift64 needs none");
  }
}

std::vector<std::int64_t> torch_randperm(const Stream& stream, std::int64_t size) {
  std::vector<std::int64_t> order;
  try {
    order.resize(size);
  } catch (const std::bad_alloc&) {
    fail<SystemError>("randperm", "cannot allocate the order of ", size, " elements for mt19937");
  }
  std::iota(order.begin(), order.end(), 0);
  const bool inside_out = size >= least_inside_out_shuffle;
  const std::int64_t swaps = inside_out ? size : size - 1;
  const std::int64_t each = inside_out ? 2 : 1;
  for (std::int64_t first = 0; first < swaps; first += piece_size) {
    const std::int64_t count = std::min(piece_size, swaps - first);
    const Words words(stream, stream.word + each * first, each * count);
    for (std::int64_t k = 0, i = first; k < count; ++k, ++i) {
      const std::uint64_t other = inside_out
                                      ? words.wide(k) % (i + 1)
                                      : i + words.data()[k] % static_cast<std::uint32_t>(size - i);
      std::swap(order[i], order[other]);
    }
  }
  return order;
}

}  // namespace kindling::detail
