// Someone else's program, which uses Kindling as an installed package or a subdirectory.

#include <kindling/kokkos.hpp>
#ifdef WITH_HDF5
#include <kindling/hdf5.hpp>
#endif
namespace kd = kindling;

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  const Kokkos::View<float**> view("view", 2, 3);
  kd::fill(Kokkos::DefaultExecutionSpace(), view,
           kd::recipe::rand({2, 3}, {.generator = kd::Generator(42, kd::Engine::mt19937)}));
  kd::Tensor values = kd::from_view(view);
#ifdef WITH_HDF5
  kd::hdf5::write("outside.h5", "values", values, {.force = true});
  values = kd::hdf5::read("outside.h5", "values");
#endif
  std::cout << values << '\n';
  return values.at<float>({0, 0}) == 0.88226926F ? 0 : 1;  // PyTorch's first for this seed
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
