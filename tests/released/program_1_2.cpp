// A program written from the manual of release 1.2.0, with the calls that it added.
// data/program_1_2.txt is what it printed then. Neither may be edited to suit a later release.

#include <filesystem>
#include <iomanip>
#include <kindling/hdf5.hpp>
#include <kindling/kindling.hpp>
#include <kindling/kokkos.hpp>

namespace {

namespace kd = kindling;

#define SHOW(...) std::cout << #__VA_ARGS__ << " = " << (__VA_ARGS__) << '\n'

void factories() {
  const kd::Generator gen(42);
  SHOW(kd::embedding(0, 1, 1, {3, 2}, {.generator = gen}));
  SHOW(kd::gaussian_field({2, 2, 2}, {.len_scale = 3, .solenoidal = true}, {.generator = gen}));
  SHOW(kd::gaussian_field({2, 3}, {.len_scale = {9, 2}, .angles = {0.5}}, {.generator = gen}));

  const Kokkos::View<double* [3], Kokkos::HostSpace> centres("centres", 2);
  centres(1, 0) = 40;
  SHOW(kd::gaussian_field(
      {}, {.len_scale = {90, 30, 2}, .angles = {0.5, 0.1, 0}, .points = kd::from_view(centres)},
      {.generator = kd::Generator(7)}));
  kd::empty_cache();
}

void errors() {
  try {
    kd::zeros({-1});
  } catch (const kd::Error& error) {
    SHOW(error.kind() == kd::Error::Kind::bad_input);
    SHOW(error.subject());
  }
}

void files() {
  std::filesystem::create_directory("files_of_1_2");
  const std::string path = "files_of_1_2/k.h5";
  const kd::Recipe field = kd::recipe::gaussian_field({2, 3}, {}, {.generator = kd::Generator(42)});
  kd::hdf5::write(path, {{.name = "k", .content = field, .dims = {{"z", {{"units", "m"}}}, "x"}}},
                  MPI_COMM_WORLD,
                  {.force = true,
                   .method = kd::hdf5::Method::posix,
                   .files = kd::hdf5::file_per_rank,
                   .attributes = {{"title", "Site 4"}}});
  SHOW(kd::hdf5::read(path, "k"));
  SHOW(kd::hdf5::write_xdmf(path, {.force = true}).path);
  std::filesystem::remove_all("files_of_1_2");
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    const kd::ScopeGuard guard(argc, argv);
    std::cout << std::setprecision(17);
    for (const auto part : {factories, errors, files}) part();
  }
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
