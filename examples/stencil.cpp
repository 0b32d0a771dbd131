// The stochastic heat equation on a periodic square, split into strips among MPI ranks.
// Kindling gives the first field and each step's noise, so the result is the same on any rank
// count. Usage: mpirun -n 4 example_stencil [OUTPUT.h5]

#include <kindling/hdf5.hpp>
#include <kindling/kokkos.hpp>
namespace kd = kindling;

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double**, Kokkos::LayoutRight>;

constexpr int side = 96;
constexpr int steps = 50;

/// Fills the first and last row from the neighbouring strips, by way of the host.
void exchange_halos(const Field& u, MPI_Comm comm) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const int above = (rank + ranks - 1) % ranks;
  const int below = (rank + 1) % ranks;
  const kd::Tensor rows = kd::from_view(u);
  const auto pass = [&](int sent, int to, int received, int from) {
    const kd::Tensor row = rows[sent].to("cpu").clone();
    MPI_Sendrecv_replace(row.data<double>(), side, MPI_DOUBLE, to, 0, from, 0, comm,
                         MPI_STATUS_IGNORE);
    rows[received].copy_(row);
  };
  pass(1, above, -1, below);
  pass(-2, below, 0, above);
}

void advance(const Field& next, const Field& u, const Field& noise) {
  Kokkos::parallel_for(
      "advance", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({1, 0}, {u.extent_int(0) - 1, side}),
      KOKKOS_LAMBDA(int i, int j) {
        const double around =
            u(i - 1, j) + u(i + 1, j) + u(i, (j + side - 1) % side) + u(i, (j + 1) % side);
        next(i, j) = u(i, j) + 0.125 * (around - 4 * u(i, j)) + noise(i - 1, j);
      });
}

void simulate(MPI_Comm comm, const char* output) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  if (ranks > side) throw kd::Error("expected at most one rank a row");
  const auto strips = kd::Partition::from_grid({side, side}, comm, {ranks, 1});
  const kd::Box& own = strips.box();
  Field u("u", own.extent[0] + 2, side);
  Field next("next", own.extent[0] + 2, side);
  const Field noise("noise", own.extent[0], side);

  // One call fills the strip and its halo, with no message.
  const kd::Generator seed(2026);
  kd::fill(Exec(), u,
           kd::recipe::rand({side, side}, {.generator = seed.fork("start"), .dtype = kd::float64}),
           {.offset = {own.offset[0] - 1, 0}, .periodic = {0}});
  for (int step = 0; step < steps; ++step) {
    // A restart needs no generator state: the step's number names its noise.
    const kd::Generator generator = seed.fork("noise").fork(step);
    kd::fill(
        Exec(), noise,
        kd::recipe::normal(0, 0.01, {side, side}, {.generator = generator, .dtype = kd::float64}),
        own);
    advance(next, u, noise);
    std::swap(u, next);
    exchange_halos(u, comm);
  }

  const kd::DistributedTensor result(strips, kd::from_view(u).slice(0, 1, -1));
  const std::uint64_t digest = kd::hdf5::digest(result);
  if (own.offset[0] == 0) std::cout << "digest " << std::hex << digest << '\n';
  if (output != nullptr) kd::hdf5::write(output, "u", result);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    const kd::ScopeGuard guard(argc, argv);
    simulate(MPI_COMM_WORLD, argc > 1 ? argv[1] : nullptr);
  } catch (const kd::SystemError& error) {
    // Other ranks may be waiting inside a write, and MPI_Finalize would have HDF5 try it again.
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
