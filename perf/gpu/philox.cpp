// Makes on a GPU what a file of calls asks of the engine philox, for with_pytorch.py to compare.
// Usage: kindling_gpu_philox CARD CALLS FOLDER
//
// A line of CALLS is "factory dtype elements argument kept". Each is made twice from the seed 5.
// FOLDER/LINE gets the first and last `kept` values of each as doubles, and the offset is printed.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <kindling/kindling.hpp>

namespace kd = kindling;

namespace {

kd::Tensor make(const std::string& factory, std::int64_t count, double argument,
                const kd::RandomOptions& options) {
  if (factory == "rand") return kd::rand(kd::Shape{count}, options);
  if (factory == "randn") return kd::randn(kd::Shape{count}, options);
  if (factory == "randint")
    return kd::randint(static_cast<std::int64_t>(argument), {count}, options);
  if (factory == "bernoulli") return kd::bernoulli(argument, {count}, options);
  if (factory != "chances") throw std::runtime_error("unknown call " + factory);
  return kd::bernoulli(kd::recipe::full({count}, argument), {count}, options);
}

void write_values(std::ostream& out, const kd::Tensor& values) {
  const kd::Tensor doubles = values.to("cpu").to(kd::float64);
  out.write(static_cast<const char*>(doubles.data_ptr()), doubles.nbytes());
}

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  if (argc != 4) throw std::runtime_error("usage: kindling_gpu_philox CARD CALLS FOLDER");
  std::ifstream calls(argv[2]);
  std::string factory;
  std::string dtype;
  std::int64_t count = 0;
  double argument = 0;
  std::int64_t kept = 0;
  for (int line = 0; calls >> factory >> dtype >> count >> argument >> kept; ++line) {
    const kd::Generator generator(5, kd::Engine::philox, {.card = argv[1]});
    std::ofstream out(std::filesystem::path(argv[3]) / std::to_string(line), std::ios::binary);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    for (int repeat = 0; repeat < 2; ++repeat) {
      const kd::Tensor made = make(factory, count, argument,
                                   {.generator = generator,
                                    .dtype = kd::parse_dtype(dtype),
                                    .device = kd::available_devices().back()});
      write_values(out, made.slice(0, 0, kept));
      write_values(out, made.slice(0, count - kept, count));
    }
    std::cout << generator.get_state() << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
