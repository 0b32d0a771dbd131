// Reads and writes the journal, as docs/format.md describes it.

#include "job/journal.hpp"

#include <kindling/random/generator.hpp>

#include "base/arithmetic.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t header_bytes = 4096;
constexpr std::int64_t slot_bytes = 16;
/// The header ends in the slot of the durable length.
constexpr std::int64_t length_slot = -1;
constexpr std::string_view heading = "kindling-journal 1";

std::string seal(std::uint64_t nonce, const std::string& geometry) {
  for (const unsigned char byte : geometry) nonce = scalar::mix(nonce + byte);
  return hex_text(nonce);
}

}  // namespace

void Journal::restart(const Header& header, bool sync) {
  const std::string geometry = header.geometry ? header.geometry->to_text() : "";
  nonce_ = Generator().seed();
  is_compressed_ = header.geometry && header.geometry->compression > 0;
  std::string text = concat(heading, '\n', hex_text(nonce_), '\n', geometry, '\n',
                            seal(nonce_, geometry), '\n', header.replaces, '\n');
  text.resize(header_bytes);
  file_.write_at(0, text.data(), text.size());
  file_.truncate(header_bytes);
  if (sync) file_.sync();
}

std::optional<Journal::Header> Journal::read_header() {
  std::string header(header_bytes, '\0');
  file_.read_at(0, header.data(), header.size());
  std::istringstream text(header.substr(0, header.find('\0')));
  std::string lines[5];
  for (std::string& line : lines) std::getline(text, line);
  nonce_ = parse_hex(lines[1]).value_or(0);
  if (lines[0] != heading || lines[3] != seal(nonce_, lines[2])) return std::nullopt;
  const auto geometry = Geometry::from_text(lines[2]);
  is_compressed_ = geometry && geometry->compression > 0;
  return Header{geometry, lines[4]};
}

// Release 1.0.0 recorded no length, and its compressed files could be in any state.
bool Journal::has_progress() const {
  return is_compressed_ ? durable_length().has_value() : file_.size() > header_bytes;
}

std::optional<std::int64_t> Journal::durable_length() const {
  Slot slot{};
  file_.read_at(header_bytes + length_slot * slot_bytes, &slot, slot_bytes);
  if (slot.check != check_for(length_slot, slot.digest)) return std::nullopt;
  return slot.digest;
}

void Journal::record_durable_length(std::int64_t length) {
  const Slot slot{static_cast<std::uint64_t>(length), check_for(length_slot, length)};
  file_.write_at(header_bytes + length_slot * slot_bytes, &slot, slot_bytes);
  file_.sync();
}

std::int64_t Journal::end_of_slots(std::int64_t slabs) {
  // No page is shared, since hosts that write parts of one may undo each other's on NFS.
  constexpr std::int64_t largest_page = 1 << 16;
  return ceil_div(header_bytes + slabs * slot_bytes, largest_page) * largest_page;
}

std::uint64_t Journal::check_for(std::int64_t slab, std::uint64_t digest) const {
  return scalar::lane_state({nonce_, digest}, slab) | 1;
}

std::optional<std::uint64_t> Journal::find(std::int64_t slab) {
  if (slab < window_start_ || slab >= window_start_ + std::ssize(window_)) {
    window_.resize(4096);
    window_start_ = slab;
    file_.read_at(header_bytes + slab * slot_bytes, window_.data(), window_.size() * slot_bytes);
  }
  const Slot slot = window_[slab - window_start_];
  return slot.check == check_for(slab, slot.digest) ? std::optional(slot.digest) : std::nullopt;
}

void Journal::note(std::int64_t slab, std::uint64_t digest) {
  noted_slabs_.push_back(slab);
  noted_slots_.push_back({digest, check_for(slab, digest)});
}

void Journal::commit(Durability durability) {
  for (std::size_t first = 0, end = 0; first < noted(); first = end) {
    for (++end; end < noted() && noted_slabs_[end] == noted_slabs_[end - 1] + 1;) ++end;
    file_.write_at(header_bytes + noted_slabs_[first] * slot_bytes, &noted_slots_[first],
                   (end - first) * slot_bytes);
  }
  if (noted() > 0 && durability == Durability::synced) file_.sync();
  noted_slabs_.clear();
  noted_slots_.clear();
}

}  // namespace kindling::detail
