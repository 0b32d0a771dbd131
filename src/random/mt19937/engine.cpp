// The engine mt19937, which gives the numbers of PyTorch's CPU generator: which words become which
// values, its randperm, and its state, which is a position in one long sequence.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "backend/simd.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/system.hpp"
#include "core/utility.hpp"
#include "loops/convert.hpp"
#include "loops/runs.hpp"
#include "random/distribution.hpp"
#include "random/engine.hpp"
#include "random/finish.hpp"
#include "random/mt19937/words.hpp"

namespace kindling::detail {
namespace {

/// How far a generator has come, or where a call starts.
struct MtPosition {
  std::uint64_t word = 0;
  /// The first word of an earlier pair of normals whose second is still unused.
  std::optional<std::uint64_t> spare{};
};

/// How far a call moves the position: by plain words, or by normals that are drawn in pairs.
struct WordUse {
  std::uint64_t words = 0;
  std::uint64_t paired_normals = 0;
};

/// One call, counted in real values in memory order.
struct TorchCall {
  const Distribution& distribution;
  std::int64_t reals;
  /// Whether the result is row-major without gaps, which decides how normals are drawn.
  bool contiguous;

  WordUse word_use() const;
  /// Values [first, first + count), in the distribution's dtype.
  void run(std::uint64_t seed, const MtPosition& start, std::int64_t first, std::int64_t count,
           void* out) const;
};

constexpr std::int64_t normal_block = 16;
/// The number of values made at a time. Each takes at most two words, and they may start inside a
/// block.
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
    const std::int64_t each = words_per_value(distribution_);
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
    const std::int64_t each = words_per_value(distribution_);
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
    const std::int64_t each = words_per_value(distribution_);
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

  static std::int64_t words_per_value(const Distribution& distribution) {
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

WordUse TorchCall::word_use() const {
  if (draws_pairs(*this)) return {.paired_normals = static_cast<std::uint64_t>(reals)};
  const bool has_tail =
      distribution.kind == Distribution::Kind::normal && reals % normal_block != 0;
  const std::uint64_t values = has_tail ? Piece::tail_position(*this) + normal_block : reals;
  return {.words = values * Piece::words_per_value(distribution)};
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

constexpr std::int64_t least_inside_out_shuffle = 214748364;

std::vector<std::int64_t> torch_randperm(std::uint64_t seed, std::uint64_t word,
                                         std::int64_t size) {
  std::vector<std::int64_t> order;
  try {
    order.resize(size);
  } catch (const std::bad_alloc&) {
    fail<SystemError>("randperm", "cannot allocate the order of ", size, " elements for mt19937");
  }
  constexpr std::int64_t swaps_at_once = mt_most_words / 2;
  std::iota(order.begin(), order.end(), 0);
  const bool inside_out = size >= least_inside_out_shuffle;
  const std::int64_t swaps = inside_out ? size : size - 1;
  const std::int64_t each = inside_out ? 2 : 1;
  for (std::int64_t first = 0; first < swaps; first += swaps_at_once) {
    const std::int64_t count = std::min(swaps_at_once, swaps - first);
    const MtWords words(seed, word + each * first, each * count);
    for (std::int64_t k = 0, i = first; k < count; ++k, ++i) {
      const std::uint64_t other = inside_out
                                      ? words.wide(k) % (i + 1)
                                      : i + words.data()[k] % static_cast<std::uint32_t>(size - i);
      std::swap(order[i], order[other]);
    }
  }
  return order;
}

std::uint64_t words_to_shuffle(std::int64_t size) {
  const auto count = static_cast<std::uint64_t>(size);
  return size < least_inside_out_shuffle ? count - (size > 0 ? 1 : 0) : 2 * count;
}

/// Throws unless one process could hold the order.
void require_order_fits(std::int64_t size) {
  if (size < 1 << 20) return;  // asking the system would cost more than the shuffle
  const std::int64_t available = available_host_memory();
  if (size > available / 8) {
    fail("randperm", "with mt19937 each process holds the whole order, 8 bytes for each of ", size,
         " elements, and only ", available,
         " bytes are available; the engine xorshift64 needs none");
  }
}

/// A call's permutation, kept from one of its boxes to the next. A job makes its tensors one after
/// another, so a new permutation frees the older ones, unless they turn out to be in use too.
class KeptOrder {
 public:
  using Values = std::shared_ptr<const std::vector<std::int64_t>>;

  KeptOrder() = default;
  KeptOrder(const KeptOrder&) = delete;
  KeptOrder& operator=(const KeptOrder&) = delete;
  ~KeptOrder() {
    const std::lock_guard lock(mutex_);
    if (latest_ == this) latest_ = nullptr;
  }

  /// Once the boxes add up to the whole, it is kept no longer.
  Values for_box(std::uint64_t seed, std::uint64_t word, std::int64_t size, std::int64_t count) {
    const std::lock_guard lock(mutex_);
    if (!values_) {
      if (latest_ != nullptr && latest_->values_) latest_->free_early();
      latest_ = was_freed_early_ ? nullptr : this;
      values_ = std::make_shared<const std::vector<std::int64_t>>(torch_randperm(seed, word, size));
      used_ = 0;
    }
    used_ += count;
    return used_ < size ? values_ : std::exchange(values_, nullptr);
  }

 private:
  void free_early() {
    values_.reset();
    was_freed_early_ = true;
  }

  static inline std::mutex mutex_;
  static inline KeptOrder* latest_ = nullptr;
  Values values_;
  std::int64_t used_ = 0;
  bool was_freed_early_ = false;
};

void require_room(const MtPosition& position, std::uint64_t words) {
  if (position.word > INT64_MAX || words > INT64_MAX - position.word)
    fail("mt19937", "a generator cannot go beyond 2^63 words");
}

class MtCall final : public RandomCall {
 public:
  MtCall(const EngineState& state, const MtPosition& start)
      : RandomCall(state.row(), state.seed()), start_(start) {}

  void draw(const Distribution& distribution, const Destination& to) const override {
    const TorchCall call{distribution, to.whole.reals(), to.whole.contiguous};
    require_room(start_, call.word_use().words);  // it may have come from JSON
    const std::int64_t parts = is_complex(to.whole.dtype) ? 2 : 1;
    const auto make = [&](std::int64_t first, std::int64_t count, void* out, Stores) {
      call.run(seed(), start_, first * parts, count * parts, out);
    };
    fill_on_host(to, [&](const Destination& on_host) {
      fill_from_runs({distribution.name(), "mt19937"}, loops_over(on_host, row().numbering), make,
                     RunOrder::ascending);
    });
  }

  KeptOrder::Values shuffled(std::int64_t size, std::int64_t count) const override {
    return order_.for_box(seed(), start_.word, size, count);
  }

  void write_json(Json& json) const override {
    json["word"] = start_.word;
    if (start_.spare) json["spare"] = *start_.spare;
  }

 private:
  MtPosition start_;
  mutable KeptOrder order_;
};

class MtState final : public EngineState {
 public:
  using EngineState::EngineState;

  std::unique_ptr<RandomCall> next_call(const Distribution& distribution,
                                        const TensorInfo& tensor) override {
    return take(TorchCall{distribution, tensor.reals(), tensor.contiguous}.word_use());
  }

  std::unique_ptr<RandomCall> next_permutation_call(std::int64_t size) override {
    require_order_fits(size);
    return take({.words = words_to_shuffle(size)});
  }

  std::unique_ptr<RandomCall> read_call(const Json& json) const override {
    MtPosition start{integer_in(json, "word", INT64_MAX)};
    if (json.contains("spare")) start.spare = integer_in(json, "spare", start.word);
    return std::make_unique<MtCall>(*this, start);
  }

  void move_to(std::uint64_t place) override { position_ = {place / 4}; }

  // The released text starts with three numbers that only the keyed engines use.

  std::string text() const override {
    const Key key = key_of_seed(seed());
    return concat(key.first, ' ', key.second, " 0 ", position_.word, ' ',
                  position_.spare.has_value(), ' ', position_.spare.value_or(0));
  }

  void read_text(std::istream& words) override {
    std::uint64_t unused = 0;
    std::uint64_t spare = 0;
    bool has_spare = false;
    words >> unused >> unused >> unused >> position_.word >> has_spare >> spare;
    if (has_spare) position_.spare = spare;
  }

 private:
  std::unique_ptr<RandomCall> take(WordUse use) {
    const bool takes_spare = use.paired_normals > 0 && position_.spare;
    const std::uint64_t normals = use.paired_normals - (takes_spare ? 1 : 0);
    const std::uint64_t words = use.words + 4 * ((normals + 1) / 2);
    require_room(position_, words);
    auto call =
        std::make_unique<MtCall>(*this, takes_spare ? position_ : MtPosition{position_.word});
    position_.word += words;
    if (takes_spare) position_.spare.reset();
    if (normals % 2 == 1) position_.spare = position_.word - 4;
    return call;
  }

  MtPosition position_;
};

}  // namespace

std::unique_ptr<EngineState> start_mt19937(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<MtState>(row, seed);
}

}  // namespace kindling::detail
