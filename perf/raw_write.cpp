// The ceiling for file output: every rank pwrites its part of one shared file.
// Usage: raw_write FILE BYTES. Prints the seconds from create to the end of the sync.

#include <fcntl.h>

#include <iostream>
#include <vector>

#include "core/files.hpp"
#include "distributed/communicator.hpp"

int main(int argc, char** argv) try {
  using kindling::detail::PosixFile;
  MPI_Init(&argc, &argv);
  if (argc != 3) throw kindling::Error("usage: raw_write FILE BYTES");
  const kindling::detail::Communicator world(MPI_COMM_WORLD);
  const std::vector<char> block(1 << 20, 1);
  const std::int64_t share = std::stoll(argv[2]) / world.size();
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  world.on_root([&] { PosixFile(argv[1], O_WRONLY | O_CREAT | O_EXCL); });
  world.throw_on_all_if_any_fails([&] {
    const PosixFile file(argv[1], O_WRONLY);
    for (std::int64_t done = 0; done < share; done += std::ssize(block)) {
      file.write_at(world.rank() * share + done, block.data(),
                    std::min(std::ssize(block), share - done));
    }
    file.sync();
  });
  if (world.is_root()) std::cout << MPI_Wtime() - start << '\n';
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
