// A program written from the manual of release 1.1.0, with the calls that it added.
// data/program_1_1.txt is what it printed then. Neither may be edited to suit a later release.

#include <cstdio>
#include <iomanip>
#include <kindling/distributed.hpp>
#include <kindling/hdf5.hpp>
#include <kindling/kindling.hpp>
#include <kindling/sampler.hpp>

namespace {

namespace kd = kindling;

#define SHOW(...) std::cout << #__VA_ARGS__ << " = " << (__VA_ARGS__) << '\n'

void factories() {
  const kd::Generator gen(42);
  const kd::Tensor means = kd::arange(3.0);
  SHOW(kd::normal(means, 0.1, {.generator = gen}));
  SHOW(kd::poisson(means, {.generator = gen}));
  SHOW(kd::log_normal(1, 2, {2}, {.generator = gen}));
  SHOW(kd::exponential(2, {2}, {.generator = gen}));
  SHOW(kd::empty(2).exponential_(2, {.generator = gen}));
  SHOW(kd::empty(2).log_normal_(0, 1, {.generator = gen}));
  SHOW(kd::logspace(0, 3, 4));
  SHOW(kd::recipe::normal(kd::recipe::linspace(0, 1, 3), 0.01, {2, 3}, {.generator = gen}));
  SHOW(kd::rand(3, {.generator = kd::Generator(42, kd::Engine::philox, {.card = "a100"})}));
  kd::set_default_engine(kd::Engine::philox, {.card = "v100"});
  kd::manual_seed(1);
  SHOW(kd::randint(9, {70'000, 3})[69'999]);
  SHOW(kd::default_generator().get_state());
  kd::set_default_engine(kd::Engine::xorshift64);
}

void operations() {
  const kd::Tensor path = kd::arange(6.0).view({3, 2});
  path[1] = path[0] + 5;
  path[2][1] = -5;
  SHOW(path);
  SHOW(kd::where(path > 1, path.abs(), kd::clamp(path, -1, 0)));
  SHOW(kd::cat({kd::triu(path), kd::tril(path)}).flatten().unsqueeze(0).squeeze());
  SHOW(kd::stack({path.min(), path.max(), path.var(), path.std()}));
  SHOW(kd::equal(path, path.clone()) && !kd::allclose(path, path.new_zeros({3, 2})));
}

void values_by_id() {
  const kd::Generator gen(42);
  const auto noise = kd::recipe::randn({1000, 3}, {.generator = gen.fork(7), .dtype = kd::float64});
  const kd::Sampler<double> z(noise);
  SHOW(z(999, 2));

  const Kokkos::View<double* [3], Kokkos::HostSpace> view("view", 2);
  const Kokkos::View<int*, Kokkos::HostSpace> ids("ids", 2);
  ids(0) = 999;
  kd::fill_rows(Kokkos::DefaultHostExecutionSpace(), view, noise, ids);
  SHOW(kd::from_view(view));

  const kd::KeyedPool pool(gen.fork(7));
  auto draws = pool.get_state(5);
  SHOW(draws.urand64());
  SHOW(draws.urand64(10, 1ULL << 50));
  SHOW(draws.urand(100));
  SHOW(draws.rand(-5, 5));
  SHOW(draws.rand64());
  SHOW(draws.frand());
  SHOW(draws.drand(-1, 1));
  SHOW(draws.normal());
  SHOW(draws.normal(1, 2));
  pool.free_state(draws);
}

void files() {
  const std::string path = "program_1_1.h5";
  const kd::Recipe field = kd::recipe::gaussian_field(
      {2, 3}, {.model = kd::Covariance::exponential, .len_scale = {3.0, 0.5}, .lognormal = true},
      {.generator = kd::Generator(42)});
  kd::hdf5::write(path,
                  {{.name = "k",
                    .content = field,
                    .attributes = {{"units", "m^2"}},
                    .spacing = {0.1},
                    .aliases = {"K"}}},
                  MPI_COMM_WORLD, {.force = true});
  SHOW(kd::hdf5::read(path, "K"));
  SHOW(kd::hdf5::write_xdmf(path).path);

  const kd::Tensor ids = kd::tensor({1, 0});
  kd::hdf5::write(path, "x", kd::Rows(ids, field.materialize(), 2, MPI_COMM_WORLD),
                  {.force = true});
  SHOW(kd::hdf5::read_rows(path, "x", ids, MPI_COMM_WORLD));
  SHOW(kd::distribute(field, kd::Partition::with_least_surface({2, 3}, MPI_COMM_WORLD)).local());
  std::remove(path.c_str());
  std::remove("program_1_1.xdmf");
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    const kd::ScopeGuard guard(argc, argv);
    std::cout << std::setprecision(17);
    for (const auto part : {factories, operations, values_by_id, files}) part();
  }
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
