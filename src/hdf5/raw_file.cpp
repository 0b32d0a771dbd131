// Reads just enough of a superblock and an object header to find two addresses.

#include "hdf5/raw_file.hpp"

#include <bit>
#include <vector>

#include "base/fail.hpp"

namespace kindling::detail::h5 {
namespace {

static_assert(std::endian::native == std::endian::little, "as HDF5's metadata is");

constexpr std::int64_t end_in_superblock = 40;

struct Extent {
  std::int64_t address;
  std::int64_t bytes;
};

struct HeaderPrefix {
  std::uint8_t version;
  std::uint8_t reserved;
  std::uint16_t messages;
  std::uint32_t references;
  std::uint32_t bytes;
  std::uint32_t padding;
};

struct MessagePrefix {
  static constexpr std::uint16_t layout = 0x08;
  static constexpr std::uint16_t continuation = 0x10;

  std::uint16_t type;
  std::uint16_t bytes;
  std::uint32_t flags;
};

}  // namespace

template <class T>
T RawFile::read(std::int64_t address) const {
  T value;
  file_.read_at(address, &value, sizeof value);
  return value;
}

void RawFile::expect(bool holds, const char* what) const {
  if (!holds) fail<SystemError>(file_.path(), "HDF5's ", what, " is damaged or of an unknown form");
}

RawFile::RawFile(const PosixFile& file) : file_(file) {
  const auto version = read<std::uint8_t>(8);
  const auto address_bytes = read<std::uint8_t>(13);
  const auto length_bytes = read<std::uint8_t>(14);
  expect(version == 0 && address_bytes == 8 && length_bytes == 8, "superblock");
}

std::int64_t RawFile::end() const { return read<std::int64_t>(end_in_superblock); }

void RawFile::set_end(std::int64_t end) const {
  file_.write_at(end_in_superblock, &end, sizeof end);
}

std::int64_t RawFile::layout_message_of(std::int64_t header) const {
  const auto prefix = read<HeaderPrefix>(header);
  expect(prefix.version == 1, "object header");
  constexpr std::int64_t prefix_bytes = sizeof(HeaderPrefix);
  constexpr std::int64_t message_prefix_bytes = sizeof(MessagePrefix);
  std::vector<Extent> blocks{{header + prefix_bytes, prefix.bytes}};
  for (int left = prefix.messages; left > 0 && !blocks.empty(); --left) {
    const Extent block = blocks.back();
    blocks.pop_back();
    const auto message = read<MessagePrefix>(block.address);
    const std::int64_t body = block.address + message_prefix_bytes;
    if (message.type == MessagePrefix::layout) return body;
    if (message.type == MessagePrefix::continuation) blocks.push_back(read<Extent>(body));
    const Extent rest{body + message.bytes, block.bytes - message_prefix_bytes - message.bytes};
    if (rest.bytes > 0) blocks.push_back(rest);
  }
  fail<SystemError>(file_.path(), "a dataset has no layout");
}

void RawFile::set_chunk_tree(std::int64_t header, std::int64_t root) const {
  constexpr std::uint8_t chunked = 2;
  // Its version, class and number of dimensions come before the address.
  const std::int64_t layout = layout_message_of(header);
  expect(read<std::uint8_t>(layout) == 3 && read<std::uint8_t>(layout + 1) == chunked, "layout");
  file_.write_at(layout + 3, &root, sizeof root);
}

}  // namespace kindling::detail::h5
