// Compares what the ranks find under a name.

#include "distributed/same_file.hpp"

#include <fcntl.h>

#include <array>
#include <fstream>
#include <kindling/random/generator.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/utility.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t block_bytes = 1 << 16;

/// The hashes of a file's blocks are added up. That detects stale copies, but not forgery.
std::uint64_t hash_of_block(const PosixFile& file, std::int64_t block) {
  std::array<std::uint64_t, block_bytes / 8> words;
  file.read_at(block * block_bytes, words.data(), block_bytes);
  std::uint64_t place = block * words.size();
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) hash += scalar::mix(word + ++place * scalar::golden);
  return hash;
}

/// Gives a number that is equal for the ranks of one machine that have the same file open, even
/// while it changes.
std::uint64_t local_identity(const PosixFile& file) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  const struct stat status = file.status();
  return fingerprint(concat(boot, ' ', status.st_dev, ' ', status.st_ino));
}

/// Gives a number that is equal on all clients of a shared file system. A copy differs at least in
/// its time of change.
std::uint64_t shared_identity(const PosixFile& file) {
  const struct stat status = file.status();
  return fingerprint(concat(status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, '.',
                            status.st_ctim.tv_nsec, ' ', hash_of_block(file, 0)));
}

/// The ranks that see one copy share the reading of it.
std::uint64_t hash_of_copy(const PosixFile& file, std::uint64_t identity,
                           const Communicator& communicator) {
  std::uint64_t hash = 0;
  communicator.with_group(static_cast<int>(identity >> 33), [&](const Communicator& readers) {
    communicator.throw_on_all_if_any_fails([&] {
      const std::int64_t blocks = ceil_div(file.size(), block_bytes);
      const std::int64_t end = share_start(blocks, readers.size(), readers.rank() + 1);
      for (auto block = share_start(blocks, readers.size(), readers.rank()); block < end; ++block)
        hash += hash_of_block(file, block);
    });
    readers.sum_in_place({&hash, 1});
  });
  return hash;
}

}  // namespace

// It writes a new random token on each run, since a copy of a stopped job is otherwise just like
// the original.
void require_shared_file(const std::string& path, std::int64_t offset,
                         const Communicator& communicator) {
  if (communicator.size() == 1) return;
  std::uint64_t token = 0;
  // Each rank opens the file anew, because only then does NFS show what another host wrote.
  communicator.on_root([&] {
    token = Generator().seed();
    PosixFile(path, O_WRONLY).write_at(offset, &token, sizeof token);
  });
  communicator.sum_in_place({&token, 1});
  std::uint64_t found = 0;
  try {
    PosixFile(path, O_RDONLY | O_NONBLOCK).read_at(offset, &found, sizeof found);
  } catch (const SystemError&) {
    found = ~token;
  }
  const auto stranger = communicator.reduced<std::int64_t>(
      found == token ? communicator.size() : communicator.rank(), MPI_MIN);
  token = 0;
  communicator.on_root([&] { PosixFile(path, O_WRONLY).write_at(offset, &token, sizeof token); });
  if (stranger == communicator.size()) return;
  fail<SystemError>(path, "rank ", stranger,
                    " does not see the file that the first rank has there; ",
                    "do all ranks see one file system? Write to a folder that every host shares");
}

void drop_from_caches(const std::string& path, const Communicator& communicator) {
  communicator.with_node([&](const Communicator& node) {
    communicator.throw_on_all_if_any_fails([&] {
      if (node.is_root()) PosixFile(path, O_RDONLY).drop_from_cache();
    });
  });
}

void require_equal_files(const std::string& path, const Communicator& communicator) {
  if (communicator.size() == 1) return;
  std::optional<PosixFile> opened;
  std::uint64_t local = 0;
  std::uint64_t shared = 0;
  std::int64_t size = 0;
  communicator.throw_on_all_if_any_fails([&] {
    const PosixFile& file = opened.emplace(path, O_RDONLY);
    local = local_identity(file);
    shared = shared_identity(file);
    size = file.size();
  });
  if (communicator.all_same(local) || communicator.all_same(shared)) return;
  if (communicator.all_same(size) &&
      communicator.all_same(hash_of_copy(opened.value(), shared, communicator)))
    return;
  fail(path, "the ranks see different files under this name, or one that is being written; ",
       "use a folder that every host shares, or one host");
}

}  // namespace kindling::detail
