// For the library's own use: a Kokkos random pool as a supply of words.

#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_Random.hpp>
#include <kindling/random/generator.hpp>
#include <memory>

namespace kindling::detail {

template <class Space>
inline constexpr bool is_gpu_space =
    !Kokkos::SpaceAccessibility<typename Space::execution_space, Kokkos::HostSpace>::accessible;

template <class Pool>
struct DrawWords {
  Pool pool;
  std::uint64_t* words;
  std::int64_t items;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    auto generator = pool.get_state();
    for (int w = 0; w < WordSource::words_per_item; ++w)
      words[w * items + item] = generator.urand64();
    pool.free_state(generator);
  }
};

/// Only integers are drawn here, so the caller's floating-point flags cannot touch any value.
template <class Pool>
class PoolWords final : public WordSource {
 public:
  using Exec = typename Pool::device_type::execution_space;

  explicit PoolWords(const Pool& pool) : pool_(pool) {}

  Engine engine() const override {
    return sizeof(typename Pool::generator_type) == sizeof(Kokkos::Random_XorShift64<Exec>)
               ? Engine::xorshift64_pool
               : Engine::xorshift1024_pool;
  }

  bool on_gpu() const override { return is_gpu_space<Exec>; }

  void draw(ExecSpace exec_space, std::uint64_t* words, std::int64_t items) const override {
    constexpr bool is_a_default =
        is_gpu_space<Exec> || std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>;
    const Exec exec = is_a_default && exec_space.instance != nullptr
                          ? *static_cast<const Exec*>(exec_space.instance)
                          : Exec();
    Kokkos::parallel_for("kindling::draw_words", Kokkos::RangePolicy<Exec>(exec, 0, items),
                         DrawWords<Pool>{pool_, words, items});
  }

 private:
  Pool pool_;
};

template <class Pool>
std::shared_ptr<const WordSource> word_source_of(const Pool& pool) {
  // Freeing the pool's Views after finalize would abort.
  return {new PoolWords<Pool>(pool), [](const WordSource* supply) {
            if (!Kokkos::is_finalized()) delete supply;
          }};
}

}  // namespace kindling::detail
