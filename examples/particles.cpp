// Langevin dynamics of free particles in a periodic box, split into slabs among MPI ranks.
// A particle's kicks follow from its id and the step, so the result is the same wherever it has
// been. Usage: mpirun -n 4 example_particles [OUTPUT.h5]

#include <cmath>
#include <kindling/hdf5.hpp>
#include <kindling/sampler.hpp>
#include <numeric>
namespace kd = kindling;

using Exec = Kokkos::DefaultExecutionSpace;
using Ids = Kokkos::View<std::int64_t*>;
using Vectors = Kokkos::View<double* [3]>;

constexpr std::int64_t count = 20'000;
constexpr int steps = 60;
constexpr double side = 10;
constexpr double time_step = 0.1;
/// The part of a velocity that friction leaves in a step.
constexpr double retained = 0.9;
/// kT, for particles of unit mass.
constexpr double temperature = 1.5;

struct Particles {
  Ids ids;
  Vectors x;
  Vectors v;

  explicit Particles(std::size_t size) : ids("ids", size), x("x", size), v("v", size) {}
};

/// At rest, wherever their ids put them.
Particles first_particles(const kd::Generator& seed, MPI_Comm comm) {
  const kd::Box own = kd::Partition({count}, comm).box();
  const Particles particles(own.extent[0]);
  kd::fill(Exec(), particles.ids, kd::recipe::arange(count), own);
  const kd::Recipe places = kd::recipe::uniform(
      0, side, {count, 3}, {.generator = seed.fork("places"), .dtype = kd::float64});
  kd::fill_rows(Exec(), particles.x, places, particles.ids);
  return particles;
}

/// The exact solution for the velocity over a step, then a drift.
void advance(const Particles& particles, const kd::Generator& generator) {
  const double spread = std::sqrt(temperature * (1 - retained * retained));
  const kd::Sampler<double> kick(
      kd::recipe::normal(0, spread, {count, 3}, {.generator = generator, .dtype = kd::float64}));
  Kokkos::parallel_for(
      "advance", particles.ids.size(), KOKKOS_LAMBDA(int p) {
        for (int d = 0; d < 3; ++d) {
          particles.v(p, d) = retained * particles.v(p, d) + kick(particles.ids(p), d);
          const double moved = particles.x(p, d) + time_step * particles.v(p, d);
          particles.x(p, d) = moved - side * Kokkos::floor(moved / side);
        }
      });
}

struct Traveller {
  std::int64_t id;
  double x[3];
  double v[3];
};

/// Sends each list to its rank, and joins those that come.
std::vector<Traveller> send_to_ranks(const std::vector<std::vector<Traveller>>& lists,
                                     MPI_Comm comm) {
  std::vector<Traveller> leaving;
  std::vector<int> sent;
  for (const auto& list : lists) {
    leaving.insert(leaving.end(), list.begin(), list.end());
    sent.push_back(static_cast<int>(list.size() * sizeof(Traveller)));
  }
  std::vector<int> received(lists.size());
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm);
  const auto starts_of = [](std::vector<int> bytes) {
    std::exclusive_scan(bytes.begin(), bytes.end(), bytes.begin(), 0);
    return bytes;
  };
  std::vector<Traveller> arriving(std::reduce(received.begin(), received.end()) /
                                  sizeof(Traveller));
  MPI_Alltoallv(leaving.data(), sent.data(), starts_of(sent).data(), MPI_BYTE, arriving.data(),
                received.data(), starts_of(received).data(), MPI_BYTE, comm);
  return arriving;
}

/// Gives each particle to the rank of its slab, by way of the host.
Particles migrate(const Particles& particles, MPI_Comm comm) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  const auto on_host = [](const auto& view) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  };
  auto ids = on_host(particles.ids);
  auto x = on_host(particles.x);
  auto v = on_host(particles.v);
  std::vector<std::vector<Traveller>> lists(ranks);
  for (std::size_t p = 0; p < ids.size(); ++p) {
    lists[std::min(static_cast<int>(x(p, 0) / side * ranks), ranks - 1)].push_back(
        {ids(p), {x(p, 0), x(p, 1), x(p, 2)}, {v(p, 0), v(p, 1), v(p, 2)}});
  }
  const std::vector<Traveller> arrived = send_to_ranks(lists, comm);
  const Particles next(arrived.size());
  ids = on_host(next.ids);
  x = on_host(next.x);
  v = on_host(next.v);
  for (std::size_t p = 0; p < arrived.size(); ++p) {
    ids(p) = arrived[p].id;
    for (int d = 0; d < 3; ++d)
      std::tie(x(p, d), v(p, d)) = std::pair(arrived[p].x[d], arrived[p].v[d]);
  }
  Kokkos::deep_copy(next.ids, ids);
  Kokkos::deep_copy(next.x, x);
  Kokkos::deep_copy(next.v, v);
  return next;
}

void simulate(MPI_Comm comm, const char* output) {
  const kd::Generator seed(2026);
  Particles particles = first_particles(seed, comm);
  for (int step = 0; step < steps; ++step) {
    advance(particles, seed.fork("kicks").fork(step));
    particles = migrate(particles, comm);
  }

  // Row i of each is particle i, whichever rank has it now.
  const kd::Rows x(particles.ids, particles.x, count, comm);
  const kd::Rows v(particles.ids, particles.v, count, comm);
  if (output != nullptr) kd::hdf5::write(output, {{"x", x}, {"v", v}}, comm);

  auto squares = v.local().pow(2).sum().item<double>();
  MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, comm);
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  if (rank == 0)
    std::cout << "temperature " << squares / (3 * count) << ", of a bath at " << temperature
              << '\n';
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    const kd::ScopeGuard guard(argc, argv);
    simulate(MPI_COMM_WORLD, argc > 1 ? argv[1] : nullptr);
  } catch (const std::exception& error) {
    // Other ranks may be waiting for this one's particles.
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
