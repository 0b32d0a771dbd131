// The calls whose values releases have pinned, and the line of hashes that each prints.

#pragma once

#include <cinttypes>
#include <cstdio>
#include <functional>
#include <kindling/kindling.hpp>

#include "../library/fnv_hash.hpp"

namespace released {

namespace kd = kindling;
namespace recipe = kd::recipe;

struct Case {
  const char* name;
  bool random;
  std::function<kd::Recipe(const recipe::RandomOptions&)> make;
};

inline recipe::Options plain(const recipe::RandomOptions& options) {
  return {.dtype = options.dtype};
}

/// Several tiles long, with rows that start inside tiles.
inline const kd::Shape matrix{7, 613};

/// Not row-major, which mt19937 follows and xorshift64 must not.
inline kd::Recipe image() {
  return recipe::zeros({2, 3, 19, 23}, {.dtype = kd::int8, .memory_format = kd::channels_last});
}

inline Case field(const char* name, const kd::Shape& size, const kd::GaussianField& arguments) {
  return {name, true, [=](const recipe::RandomOptions& in) {
            return recipe::gaussian_field(size, arguments, in);
          }};
}

inline std::uint64_t hash_of_box(const kd::Recipe& made, const kd::Box& box) {
  // `empty` leaves these sevens.
  const kd::Tensor out = kd::full(box.extent, 7, {.dtype = made.dtype()});
  made.materialize_into(out, box);
  const kd::Tensor host = out.to("cpu");
  return hash_of(host.data_ptr(), host.nbytes());
}

/// Starts two fifths of the way along each dimension, so in mid-tile, and ends short of the end.
inline kd::Box inner_box(const kd::Shape& sizes) {
  kd::Box box;
  for (const std::int64_t size : sizes) {
    box.offset.push_back(2 * size / 5);
    box.extent.push_back((size + 1) / 2);
  }
  return box;
}

/// Starts near the end of the last dimension, and wraps.
inline kd::Box wrapping_box(const kd::Shape& sizes) {
  kd::Box box = inner_box(sizes);
  box.offset[sizes.size() - 1] = -sizes.back() / 7 - 1;
  box.periodic = {-1};
  return box;
}

inline void print_line(const Case& each, kd::Engine engine, kd::DType dtype) {
  std::printf("%s %s %s", each.name, std::string(each.random ? name(engine) : "-").c_str(),
              std::string(name(dtype)).c_str());
  const kd::Generator generator(0x9000'0000'0000'002a, engine);
  kd::recipe::randn({3}, {.generator = generator});  // leaves mt19937 a spare normal
  try {
    const kd::Recipe made = each.make({.generator = generator, .dtype = dtype});
    const std::string json = made.to_json();
    std::string texts = json + generator.get_state();
    // Since 1.2.0, an exponential that could round to 0 records that it does not.
    const std::string_view correction = R"(,"positive":true)";
    if (const auto at = texts.find(correction); at != std::string::npos)
      texts.erase(at, correction.size());
    std::printf(" %016" PRIx64 " %016" PRIx64 " %016" PRIx64 " %016" PRIx64 "\n",
                hash_of_box(made, {.extent = made.sizes()}),
                hash_of_box(made, inner_box(made.sizes())),
                hash_of_box(kd::Recipe::from_json(json), wrapping_box(made.sizes())),
                hash_of(texts.data(), texts.size()));
  } catch (const kd::Error&) {
    std::printf(" refused\n");
  }
}

inline std::vector<Case> cases_of_1_0() {
  const kd::Kaiming relu{.mode = kd::FanMode::fan_out, .nonlinearity = kd::Nonlinearity::relu};
  using In = const recipe::RandomOptions&;
  return {
      {"zeros", false, [](In in) { return recipe::zeros(matrix, plain(in)); }},
      {"ones", false, [](In in) { return recipe::ones(matrix, plain(in)); }},
      {"empty", false, [](In in) { return recipe::empty(matrix, plain(in)); }},
      {"full", false, [](In in) { return recipe::full(matrix, 3.7, plain(in)); }},
      {"arange", false, [](In in) { return recipe::arange(-50, 9000, 3, plain(in)); }},
      {"arange.real", false, [](In in) { return recipe::arange(0.5, 120.0, 0.03, plain(in)); }},
      {"linspace", false, [](In in) { return recipe::linspace(0.1, 107.3, 4001, plain(in)); }},
      {"eye", false, [](In in) { return recipe::eye(70, 61, plain(in)); }},
      {"zeros_like", false, [](In in) { return recipe::zeros_like(image(), plain(in)); }},
      {"ones_like", false, [](In in) { return recipe::ones_like(image(), plain(in)); }},
      {"empty_like", false, [](In in) { return recipe::empty_like(image(), plain(in)); }},
      {"full_like", false, [](In in) { return recipe::full_like(image(), 100, plain(in)); }},
      {"rand", true, [](In in) { return recipe::rand(matrix, in); }},
      {"randn", true, [](In in) { return recipe::randn(matrix, in); }},
      {"randn.few", true, [](In in) { return recipe::randn({7}, in); }},
      {"randint", true, [](In in) { return recipe::randint(3, 101, matrix, in); }},
      {"randint.bits", true, [](In in) { return recipe::randint(2, matrix, in); }},
      {"randint.wide", true, [](In in) { return recipe::randint(5, 3LL << 40, matrix, in); }},
      {"randperm.few", true, [](In in) { return recipe::randperm(127, in); }},
      {"randperm", true, [](In in) { return recipe::randperm(5003, in); }},
      {"normal", true, [](In in) { return recipe::normal(-2.5, 0.3, matrix, in); }},
      {"uniform", true, [](In in) { return recipe::uniform(-0.3, 1.7, matrix, in); }},
      {"bernoulli", true, [](In in) { return recipe::bernoulli(0.3, matrix, in); }},
      {"trunc_normal", true, [](In in) { return recipe::trunc_normal(1, 2, -3, 4, matrix, in); }},
      {"trunc_normal.narrow", true,
       [](In in) { return recipe::trunc_normal(0, 1, -0.5, 1, matrix, in); }},
      {"trunc_normal.tail", true,
       [](In in) { return recipe::trunc_normal(0, 1, -9, -4, matrix, in); }},
      {"xavier_uniform", true, [](In in) { return recipe::xavier_uniform(matrix, 1.5, in); }},
      {"xavier_normal", true, [](In in) { return recipe::xavier_normal(matrix, 1.5, in); }},
      {"kaiming_uniform", true, [=](In in) { return recipe::kaiming_uniform(matrix, relu, in); }},
      {"kaiming_normal", true, [](In in) { return recipe::kaiming_normal(matrix, {0.2}, in); }},
      {"rand_like", true, [](In in) { return recipe::rand_like(image(), in); }},
      {"randn_like", true, [](In in) { return recipe::randn_like(image(), in); }},
      {"randint_like", true, [](In in) { return recipe::randint_like(image(), 1, 90, in); }},
  };
}

/// Usage: PROGRAM [cpu|gpu]
inline int print_table(int argc, char** argv, void (*print_lines)()) try {
  const kd::ScopeGuard guard(argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "gpu")
    kd::set_default_device(kd::available_devices().back());
  std::printf("factory engine dtype whole inner_box wrapping_box json_and_state\n");
  print_lines();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace released
