// Compares what a GPU makes with what the CPU makes, bit for bit.
// Usage: kindling_gpu_bits ELEMENTS LARGE_ELEMENTS

#include <cstring>
#include <iostream>
#include <set>

#include "cases.hpp"
#include "factories/catalog.hpp"

namespace {

class Comparisons {
 public:
  explicit Comparisons(std::int64_t elements) : elements_(elements) {}

  bool all_passed() const { return failures_ == 0; }

  /// The sizes are odd, so that every kernel meets a ragged end.
  void of_whole_tensors() {
    kd::Shape size = shape_for(elements_);
    size[1] |= 1;
    std::set<std::string_view> seen{"empty"};
    for (const auto& [name, recipe] : cases_of(size)) {
      seen.insert(recipe.factory());
      report(name, are_equal(recipe.materialize({.device = gpu_}),
                             recipe.materialize({.device = "cpu"})));
    }
    for (const kd::detail::Factory& factory : kd::detail::factories()) {
      if (!seen.contains(factory.name))
        report(std::string(factory.name) + ", which has no case", false);
    }
  }

  void of_boxes_far_into_tensors() {
    for (const auto& [name, recipe] : cases_of({1 << 20, (1 << 20) + 1})) {
      kd::Box box{recipe.sizes(), kd::Shape::filled(recipe.sizes().size(), 1)};
      box.extent[box.extent.size() - 1] = std::min<std::int64_t>(elements_, 1 << 19);
      for (std::size_t d = 0; d < box.extent.size(); ++d) box.offset[d] -= box.extent[d] + 5;
      report(name + ", near element 2^40", are_equal(recipe.materialize(box, {.device = gpu_}),
                                                     recipe.materialize(box, {.device = "cpu"})));
    }
  }

  /// One tensor for each kind of kernel. The CPU makes only pieces, around each sixteenth of the
  /// largest power of two, which is where launches and 32-bit offsets end.
  void of_large_tensors(std::int64_t count) {
    namespace r = kd::recipe;
    const auto of = [](kd::DType dtype, kd::Engine engine = kd::Engine::xorshift64) {
      return r::RandomOptions{.generator = kd::Generator(7, engine), .dtype = dtype};
    };
    const Case cases[] = {{"full", r::full({count}, 3, {.dtype = kd::int8})},
                          {"arange", r::arange(count, {.dtype = kd::int32})},
                          {"randn", r::randn(count, of(kd::bfloat16))},
                          {"randn philox", r::randn(count, of(kd::float16, kd::Engine::philox))},
                          {"randint", r::randint(100, {count}, of(kd::int8))},
                          {"log_normal", r::log_normal(0, 1, {count}, of(kd::bfloat16))},
                          {"exponential", r::exponential(1, {count}, of(kd::bfloat16))}};
    const auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(count) / 16);
    const std::int64_t reach = std::min<std::int64_t>(step / 2, 1 << 20);
    for (const auto& [name, recipe] : cases) {
      kd::Tensor whole = kd::empty(0);
      try {
        whole = recipe.materialize({.device = gpu_});
      } catch (const kd::SystemError& error) {
        std::cout << "NOT RUN    " << name << ": " << error.what() << '\n';
        continue;
      }
      bool same = true;
      for (std::int64_t next = 0; next < count + step; next += step) {
        const std::int64_t begin = std::max<std::int64_t>(std::min(next, count) - reach, 0);
        const std::int64_t end = std::min(next + reach, count);
        same &= are_equal(whole.slice(0, begin, end),
                          recipe.materialize({{begin}, {end - begin}}, {.device = "cpu"}));
      }
      report(name + ", of " + std::to_string(count) + " elements", same);
    }
  }

 private:
  static bool are_equal(const kd::Tensor& on_gpu, const kd::Tensor& on_cpu) {
    return std::memcmp(on_gpu.to("cpu").data_ptr(), on_cpu.data_ptr(), on_cpu.nbytes()) == 0;
  }

  void report(const std::string& name, bool same) {
    failures_ += same ? 0 : 1;
    std::cout << (same ? "same       " : "DIFFERENT  ") << name << '\n' << std::flush;
  }

  kd::Device gpu_ = kd::available_devices().back();
  std::int64_t elements_;
  int failures_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  if (argc != 3) throw std::runtime_error("usage: kindling_gpu_bits ELEMENTS LARGE_ELEMENTS");
  Comparisons compare(elements_from(argv[1]));
  compare.of_whole_tensors();
  compare.of_boxes_far_into_tensors();
  compare.of_large_tensors(elements_from(argv[2]));
  return compare.all_passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
