// randperm. A small order is a shuffle, and a large one comes from a Feistel network.

#include <bit>

#include "core/error.hpp"
#include "factories/feistel.hpp"
#include "factories/rules.hpp"
#include "loops/elements.hpp"
#include "loops/runs.hpp"

namespace kindling::detail {
namespace {

/// Up to this size the order is an exact Fisher-Yates shuffle.
constexpr std::int64_t most_shuffled = 4096;

void shuffle(Key key, std::int64_t size, std::int64_t* order) {
  for (std::int64_t i = 0; i < size; ++i) {
    order[i] = i;
    std::swap(order[i], order[scalar::scaled_word(scalar::lane_state(key, i), i)]);
  }
}

Feistel keyed_feistel(std::int64_t size, Key key) {
  Feistel network{static_cast<std::uint64_t>(size)};
  network.low_bits = static_cast<int>(std::bit_width(network.size - 1)) / 2;
  network.high_count = ((network.size - 1) >> network.low_bits) + 1;
  for (int round = 0; round < Feistel::rounds; ++round) {
    network.round_keys[round] = scalar::lane_state(key, round);
  }
  return network;
}

struct PermutedNumber {
  Feistel network;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    return static_cast<std::int64_t>(
        scalar::walk_into_range(network, scalar::feistel(network, number)));
  }
};

/// Follows one place back through the swaps of a shuffle, which needs no memory.
struct ShuffledNumber {
  Key key;
  std::int64_t size;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t place) const {
    for (std::int64_t i = size - 1;; --i) {
      const auto other =
          static_cast<std::int64_t>(scalar::scaled_word(scalar::lane_state(key, i), i));
      if (place == other) return i;
      if (place == i) place = other;
    }
  }
};

void copy_order(const std::int64_t* order, const Destination& to) {
  fill_on_host(to, [&](const Destination& on_host) {
    fill_converted({"randperm", "shuffled"}, loops_over(on_host), int64,
                   [&](std::int64_t first, int count, void* values) {
                     std::copy_n(order + first, count, static_cast<std::int64_t*>(values));
                   });
  });
}

class PermutationSource final : public RandomSource {
 public:
  explicit PermutationSource(std::int64_t size)
      : RandomSource(&EngineRow::permutes, "PyTorch's permutations"), size_(size) {}

  void fill(const Destination& to) const override {
    if (call().row().shuffles)
      return copy_order(call().shuffled(size_, to.memory.sizes[0])->data(), to);
    if (size_ <= most_shuffled) {
      std::int64_t order[most_shuffled];
      shuffle(call().key(), size_, order);
      return copy_order(order, to);
    }
    const Feistel network = keyed_feistel(size_, call().key());
    if (is_portable(to.exec_space))
      return fill_from_number({"randperm", "portable"}, PermutedNumber{network}, to);
    fill_converted({"randperm", "tuned"}, loops_over(to), int64,
                   [&](std::int64_t first, int count, void* values) {
                     permute_run(network, first, count, static_cast<std::int64_t*>(values));
                   });
  }

  void fill_rows(const RowDestination& to) const override {
    if (call().row().shuffles) return Source::fill_rows(to);
    const Key key = call().key();
    if (size_ > most_shuffled)
      return fill_from_number({"randperm", "rows"}, PermutedNumber{keyed_feistel(size_, key)}, to);
    if (is_portable(to.exec_space))
      return fill_from_number({"randperm", "shuffled_rows"}, ShuffledNumber{key, size_}, to);
    std::int64_t order[most_shuffled];
    shuffle(key, size_, order);
    for (std::int64_t p = 0; p < to.count(); ++p)
      store_as(to.whole.dtype, to.memory.data, p * to.memory.strides[0], order[to.ids[p]]);
  }

  std::optional<double> fraction_in(const Bin& bin) const override {
    return integer_mass_in(bin, 0, static_cast<double>(size_));
  }

 private:
  std::unique_ptr<RandomCall> next_call(EngineState& state,
                                        const TensorInfo& /*tensor*/) const override {
    return state.next_permutation_call(size_);
  }
  void keep(std::unique_ptr<RandomCall> taken) override {
    if (taken->row().shuffles) traits_.kept_bytes = 8 * std::min(size_, INT64_MAX / 8);
    RandomSource::keep(std::move(taken));
  }

  std::int64_t size_;
};

void randperm_rule(Plan& plan) {
  require_dtype(plan,
                plan.dtype != bool_ && !is_wide_unsigned(plan.dtype) && !is_complex(plan.dtype),
                "a floating-point dtype, a signed one or uint8");
  const auto n = plan.arguments[0].to<std::int64_t>();
  if (n < 0) fail(plan.function, "expected an n that is not negative, got ", n);
  // PyTorch does not check bfloat16, whose values repeat above 256.
  const bool too_many = is_integer(plan.dtype)
                            ? n > 0 && !holds_integer(plan.dtype, n - 1)
                            : plan.dtype != bfloat16 && n - 1 > std::int64_t{1}
                                                                    << precision(plan.dtype);
  if (too_many) fail(plan.function, plan.dtype, " cannot hold every integer below n = ", n);
  plan.sizes = {n};
  plan.source = std::make_unique<PermutationSource>(n);
}

}  // namespace

std::vector<Factory> permutation_factories() {
  return {
      {.name = "randperm",
       .summary = "0 to n - 1 in random order",
       .parameters = {{"n", Parameter::Kind::integer}},
       .rule = randperm_rule,
       .default_dtype = [](const Arguments&) { return int64; },
       .sized = false,
       .random = true},
  };
}

}  // namespace kindling::detail
