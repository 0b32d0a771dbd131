// Makes a call's values from its words, a piece at a time.

#include "random/mt19937/torch_call.hpp"

#include <algorithm>
#include <cmath>

#include "backend/vectorised.hpp"
#include "base/arithmetic.hpp"
#include "fill/convert.hpp"
#include "random/finish.hpp"
#include "random/mt19937/words.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t normal_block = 16;
/// Values made at a time: they take two words each at most, and may start inside a block.
constexpr std::int64_t piece_size = mt_most_words / 2;
std::int64_t whole_batches(std::int64_t count) { return ceil_div(count, mt_batch) * mt_batch; }

/// Box-Muller in double. `place` gives the indices of pair p's radius and angle among the wide
/// words, and of its cosine and sine among the values.
template <class Place>
void double_normals(const Distribution& distribution, const MtWords& words, std::int64_t pairs,
                    double* values, const Place& place) {
  std::uint64_t radii[piece_size / 2];
  std::uint64_t angles[piece_size / 2];
  double cosines[piece_size / 2];
  double sines[piece_size / 2];
  for_each_lane(pairs, [&](std::int64_t p) {
    radii[p] = words.wide(place(p).radius);
    angles[p] = words.wide(place(p).angle);
  });
  for (std::int64_t p = pairs; p < whole_batches(pairs); ++p) radii[p] = angles[p] = 0;
  mt_normal_pairs(distribution, radii, angles, whole_batches(pairs), cosines, sines);
  for_each_lane(pairs, [&, values](std::int64_t p) {
    values[place(p).cosine] = cosines[p];
    values[place(p).sine] = sines[p];
  });
}

struct PairPlace {
  std::int64_t radius, angle, cosine, sine;
};

/// Makes the values from `first` on, up to `count` of them, and says how many it made.
class Piece {
 public:
  Piece(const TorchCall& call, std::uint64_t seed, const MtPosition& start, std::int64_t first,
        std::int64_t count, void* out)
      : call_(call),
        distribution_(call.distribution),
        seed_(seed),
        start_(start),
        first_(first),
        count_(std::min(count, piece_size)),
        out_(out) {}

  std::int64_t integers() {
    const std::int64_t each = words_a_value(distribution_);
    const MtWords words(seed_, start_.word + each * first_, each * count_);
    std::int64_t values[piece_size];
    for (std::int64_t i = 0; i < count_; ++i) {
      if (distribution_.kind == Distribution::Kind::bernoulli) {
        values[i] = words.low_53_bits(i) < distribution_.range ? 1 : 0;
      } else {
        const std::uint64_t offset =
            each == 2 ? words.wide(i) % distribution_.range
                      : words.data()[i] % static_cast<std::uint32_t>(distribution_.range);
        values[i] = static_cast<std::int64_t>(distribution_.low + offset);
      }
    }
    convert_run(distribution_.dtype, out_, int64, values, count_);
    return count_;
  }

  std::int64_t uniforms() {
    const std::int64_t each = words_a_value(distribution_);
    const MtWords words(seed_, start_.word + each * first_, each * count_);
    if (distribution_.dtype == float64) {
      for (std::int64_t i = 0; i < count_; ++i) {
        const double unit = static_cast<double>(words.low_53_bits(i)) * 0x1p-53;
        doubles_[i] = std::fma(unit, distribution_.scale, distribution_.shift);
      }
    } else {
      mt_uniforms(distribution_, words.data(), whole_batches(count_), singles_);
    }
    finish(0);
    // A value that was rounded up to the upper bound becomes the lower one.
    visit_width(element_size(distribution_.dtype), [&](auto bits) {
      if constexpr (std::is_integral_v<decltype(bits)>) {
        auto* values = static_cast<decltype(bits)*>(out_);
        const decltype(bits) high = cast_scalar(distribution_.high, distribution_.dtype).words[0];
        const decltype(bits) low = cast_scalar(distribution_.shift, distribution_.dtype).words[0];
        const decltype(bits) sign =
            (high << 1 & static_cast<decltype(bits)>(-1)) == 0 ? 1ULL << (8 * sizeof bits - 1) : 0;
        for_each_lane(count_, [=](std::int64_t i) {
          values[i] = (values[i] | sign) == (high | sign) ? low : values[i];
        });
      }
    });
    return count_;
  }

  std::int64_t block_normals() {
    // Unless 16 divides the count, the last 16 values are a block of their own, drawn afterwards.
    const std::int64_t tail =
        call_.reals % normal_block == 0 ? call_.reals : call_.reals - normal_block;
    const std::int64_t skipped = first_ < tail ? first_ % normal_block : first_ - tail;
    const std::int64_t start = first_ < tail ? first_ - skipped : tail_position(call_);
    count_ = std::min(count_,
                      first_ < tail ? std::min(tail - first_, piece_size - skipped) : normal_block);
    const std::int64_t made = ceil_div(skipped + count_, normal_block) * normal_block;
    const std::int64_t each = words_a_value(distribution_);
    const MtWords words(seed_, start_.word + each * start, each * made);
    if (distribution_.dtype == float64) {
      double_normals(distribution_, words, made / 2, doubles_, [](std::int64_t p) {
        const std::int64_t i = p / 8 * normal_block + p % 8;
        return PairPlace{i, i + 8, i, i + 8};
      });
    } else {
      mt_normal_blocks(distribution_, words.data(), whole_batches(made), singles_);
    }
    return finish(skipped);
  }

  std::int64_t paired_normals() {
    const bool is_spare = start_.spare && first_ == 0;
    const std::int64_t fresh = first_ - (start_.spare ? 1 : 0);
    const std::int64_t skipped = is_spare ? 1 : fresh % 2;
    count_ = is_spare ? 1 : std::min(count_, piece_size - skipped);
    const std::int64_t pairs = ceil_div(skipped + count_, 2);
    const MtWords words(seed_, is_spare ? start_.spare.value_or(0) : start_.word + fresh / 2 * 4,
                        4 * pairs);
    double_normals(distribution_, words, pairs, doubles_,
                   [](std::int64_t p) { return PairPlace{2 * p + 1, 2 * p, 2 * p, 2 * p + 1}; });
    if (distribution_.dtype != float64)
      convert_run(float32, singles_, float64, doubles_, 2 * pairs);
    return finish(skipped);
  }

  static std::int64_t words_a_value(const Distribution& distribution) {
    if (distribution.kind == Distribution::Kind::integer)
      return distribution.range >= 1 << 28 ? 2 : 1;
    return distribution.kind == Distribution::Kind::bernoulli || distribution.dtype == float64 ? 2
                                                                                               : 1;
  }

  static std::int64_t tail_position(const TorchCall& call) {
    return element_size(call.distribution.dtype) == 2 ? call.reals / normal_block * normal_block
                                                      : call.reals;
  }

 private:
  std::int64_t finish(std::int64_t skipped) {
    void* values = singles_ + skipped;
    if (distribution_.dtype == float64) values = doubles_ + skipped;
    // PyTorch does not define which values replace those that truncation rejects.
    const Key redraw_key = distribution_.truncated()
                               ? key_of_call(key_of_seed(seed_ & 0xffffffff), start_.word)
                               : Key{};
    finish_reals(distribution_, redraw_key, first_, count_, values, out_);
    return count_;
  }

  alignas(64) float singles_[piece_size];
  alignas(64) double doubles_[piece_size];
  const TorchCall& call_;
  const Distribution& distribution_;
  std::uint64_t seed_;
  const MtPosition& start_;
  std::int64_t first_;
  std::int64_t count_;
  void* out_;
};

bool draws_pairs(const TorchCall& call) {
  return call.distribution.kind == Distribution::Kind::normal &&
         (call.reals < normal_block || !call.contiguous || call.distribution.exponentiated);
}

}  // namespace

WordUse TorchCall::word_use() const {
  if (draws_pairs(*this)) return {.paired_normals = static_cast<std::uint64_t>(reals)};
  const bool has_tail =
      distribution.kind == Distribution::Kind::normal && reals % normal_block != 0;
  const std::uint64_t values = has_tail ? Piece::tail_position(*this) + normal_block : reals;
  return {.words = values * Piece::words_a_value(distribution)};
}

void TorchCall::run(std::uint64_t seed, const MtPosition& start, std::int64_t first,
                    std::int64_t count, void* out) const {
  auto make = &Piece::integers;
  if (distribution.kind == Distribution::Kind::uniform) make = &Piece::uniforms;
  if (distribution.kind == Distribution::Kind::normal) {
    make = draws_pairs(*this) ? &Piece::paired_normals : &Piece::block_normals;
  }
  for (std::int64_t done = 0; done < count;) {
    Piece piece(*this, seed, start, first + done, count - done,
                static_cast<std::byte*>(out) + done * element_size(distribution.dtype));
    done += (piece.*make)();
  }
}

}  // namespace kindling::detail
