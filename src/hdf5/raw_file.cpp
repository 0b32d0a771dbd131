// Reads just enough of a superblock and an object header to find two addresses.

#include "hdf5/raw_file.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "core/error.hpp"
#include "core/utility.hpp"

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

/// Bob Jenkins' lookup3 hash with a seed of 0, which the specification names for all checksums.
std::uint32_t metadata_checksum(std::vector<std::byte> bytes) {
  std::array<std::uint32_t, 3> state;
  state.fill(0xdeadbeef + static_cast<std::uint32_t>(bytes.size()));
  bytes.resize(ceil_div(std::ssize(bytes), sizeof state) * sizeof state);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof state) {
    std::array<std::uint32_t, 3> words;
    std::memcpy(words.data(), &bytes[at], sizeof words);
    for (int i = 0; i < 3; ++i) state[i] += words[i];
    if (at + sizeof state == bytes.size()) break;
    for (int i = 0; const int rotation : {4, 6, 8, 16, 19, 4}) {
      std::uint32_t& last = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - last) ^ std::rotl(last, rotation);
      last += state[(i + 1) % 3];
      ++i;
    }
  }
  for (int i = 2; const int rotation : {14, 11, 25, 16, 4, 14, 24}) {
    const std::uint32_t last = state[(i + 2) % 3];
    state[i % 3] = (state[i % 3] ^ last) - std::rotl(last, rotation);
    ++i;
  }
  return state[2];
}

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

RawFile::Message RawFile::layout_in_version_1(std::int64_t header) const {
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
    if (message.type == MessagePrefix::layout) return {body};
    if (message.type == MessagePrefix::continuation) blocks.push_back(read<Extent>(body));
    const Extent rest{body + message.bytes, block.bytes - message_prefix_bytes - message.bytes};
    if (rest.bytes > 0) blocks.push_back(rest);
  }
  fail<SystemError>(file_.path(), "a dataset has no layout");
}

RawFile::Message RawFile::layout_in_version_2(std::int64_t header) const {
  constexpr std::int64_t signature_bytes = 4;
  constexpr std::int64_t checksum_bytes = 4;
  const auto flags = read<std::uint8_t>(header + 5);
  const std::int64_t times_and_limits =
      ((flags & 0x20) != 0 ? 16 : 0) + ((flags & 0x10) != 0 ? 4 : 0);
  const std::int64_t message_prefix_bytes = (flags & 0x04) != 0 ? 6 : 4;
  const std::int64_t size_bytes = 1 << (flags & 0x03);
  std::int64_t size = 0;
  file_.read_at(header + 6 + times_and_limits, &size, size_bytes);

  struct Block {
    std::int64_t address, messages, end;
  };
  const std::int64_t first = header + 6 + times_and_limits + size_bytes;
  std::vector<Block> blocks{{header, first, first + size}};
  for (std::size_t b = 0; b < blocks.size() && b < 64; ++b) {
    const Block block = blocks[b];
    for (std::int64_t at = block.messages; at + message_prefix_bytes <= block.end;) {
      const auto type = read<std::uint8_t>(at);
      const std::int64_t body = at + message_prefix_bytes;
      if (type == MessagePrefix::layout) return {body, block.address, block.end - block.address};
      if (type == MessagePrefix::continuation) {
        const auto more = read<Extent>(body);
        blocks.push_back({more.address, more.address + signature_bytes,
                          more.address + more.bytes - checksum_bytes});
      }
      at = body + read<std::uint16_t>(at + 1);
    }
  }
  fail<SystemError>(file_.path(), "a dataset has no layout");
}

void RawFile::set_chunk_tree(std::int64_t header, std::int64_t root) const {
  constexpr std::uint8_t chunked = 2;
  const bool has_checksum = read<std::array<char, 4>>(header) == std::array{'O', 'H', 'D', 'R'};
  const Message layout = has_checksum ? layout_in_version_2(header) : layout_in_version_1(header);
  expect(
      read<std::uint8_t>(layout.address) == 3 && read<std::uint8_t>(layout.address + 1) == chunked,
      "layout");
  // Its version, class and number of dimensions come before the address.
  const std::int64_t place = layout.address + 3;
  if (!has_checksum) return file_.write_at(place, &root, sizeof root);

  // It is one write, so that a kill cannot leave the address without its checksum.
  std::vector<std::byte> block(layout.block_bytes);
  file_.read_at(layout.block, block.data(), block.size());
  std::memcpy(&block[place - layout.block], &root, sizeof root);
  const std::uint32_t checksum = metadata_checksum(block);
  block.resize(block.size() + sizeof checksum);
  std::memcpy(&block[layout.block_bytes], &checksum, sizeof checksum);
  file_.write_at(layout.block, block.data(), block.size());
}

}  // namespace kindling::detail::h5
