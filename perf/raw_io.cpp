// The limit for files: each rank writes ready bytes to its part of one file, or reads them.
// Usage: raw_io write|read direct|posix FILE BYTES. It prints the seconds, which for a write run
// from creating the file to the end of the sync.

#include <fcntl.h>

#include <iostream>
#include <kindling/kindling.hpp>

#include "job/file_io.hpp"

int main(int argc, char** argv) try {
  namespace kd = kindling;
  MPI_Init(&argc, &argv);
  if (argc != 5) throw kd::Error("usage: raw_io write|read direct|posix FILE BYTES");
  const bool writes = std::string_view(argv[1]) == "write";
  const auto method =
      std::string_view(argv[2]) == "direct" ? kd::hdf5::Method::direct : kd::hdf5::Method::posix;
  const kd::ScopeGuard guard(argc, argv);
  const kd::detail::Communicator world(MPI_COMM_WORLD);
  const kd::Tensor block = kd::rand(2 << 20, {.device = "cpu"});
  auto* data = static_cast<std::byte*>(block.data_ptr());
  const std::int64_t share = std::stoll(argv[4]) / world.size() / block.nbytes() * block.nbytes();
  world.on_root([&] { kd::detail::PosixFile(argv[3], O_RDWR | O_CREAT).drop_from_cache(); });
  const kd::detail::Stopwatch watch;
  world.throw_on_all_if_any_fails([&] {
    const kd::detail::DataFile file(argv[3], O_RDWR, method);
    if (writes) file.buffered().reserve(world.rank() * share, share);
    for (std::int64_t done = 0; done < share; done += block.nbytes()) {
      const kd::detail::ByteRange range{world.rank() * share + done, block.nbytes()};
      writes ? file.write(range, data) : file.read(range, data);
    }
    if (writes) file.buffered().sync();
  });
  if (world.is_root()) std::cout << watch.seconds() << '\n';
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
