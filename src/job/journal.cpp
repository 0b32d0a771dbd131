// Reads and writes the journal, as docs/format.md describes it.

#include "job/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <kindling/random/generator.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/utility.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t header_bytes = 4096;
constexpr std::int64_t slot_bytes = 16;
/// The header ends in these two slots.
constexpr std::int64_t reserved_slot = -2;
constexpr std::int64_t durable_slot = -1;
constexpr std::string_view heading = "kindling-journal 2";
/// Releases up to 1.1.0 wrote this one. They must not take a slab of whole pages for one of theirs.
constexpr std::string_view first_heading = "kindling-journal 1";

std::string seal(std::uint64_t nonce, const std::string& geometry) {
  for (const unsigned char byte : geometry) nonce = scalar::mix(nonce + byte);
  return hex_text(nonce);
}

}  // namespace

std::string Journal::text_of(const Header& header) const {
  const std::string geometry = header.geometry ? header.geometry->to_text() : "";
  return concat(heading, '\n', hex_text(nonce_), '\n', geometry, '\n', seal(nonce_, geometry), '\n',
                header.replaces, '\n', header.host, '\n', '\0');
}

Journal Journal::take_over(const Header& header) {
  const std::string path = file_.path();
  const std::string unnamed = path + ".partial";
  unlink(unnamed.c_str());
  PosixFile copy(unnamed, O_RDWR | O_CREAT | O_EXCL);
  try {
    copy.try_lock();
    Permissions(path).give_to(unnamed);
    std::vector<char> block(1 << 20);
    const std::int64_t size = file_.size();
    for (std::int64_t at = 0; at < size; at += std::ssize(block)) {
      const auto bytes = std::min(std::ssize(block), size - at);
      file_.read_at(at, block.data(), bytes);
      copy.write_at(at, block.data(), bytes);
    }
    const std::string text = text_of(header);
    copy.write_at(0, text.data(), text.size());
    copy.sync();
    copy.rename_to(path);
  } catch (const Error&) {
    unlink(unnamed.c_str());
    throw;
  }
  Journal old(std::exchange(file_, std::move(copy)));
  old.nonce_ = nonce_;
  return old;
}

void Journal::require_still_held() const {
  if (!file_.is_linked())
    fail<SystemError>(file_.path(), "was removed, or another job has taken over this one's work");
}

void Journal::restart(const Header& header, bool sync) {
  nonce_ = Generator().seed();
  geometry_ = header.geometry.value_or(Geometry());
  std::string text = text_of(header);
  text.resize(header_bytes);
  file_.write_at(0, text.data(), text.size());
  file_.truncate(header_bytes);
  if (sync) file_.sync();
}

std::optional<Journal::Header> Journal::read_header() {
  std::string header(header_bytes, '\0');
  file_.read_at(0, header.data(), header.size());
  std::istringstream text(header.substr(0, header.find('\0')));
  std::string lines[6];
  for (std::string& line : lines) std::getline(text, line);
  nonce_ = parse_hex(lines[1]).value_or(0);
  if ((lines[0] != heading && lines[0] != first_heading) || lines[3] != seal(nonce_, lines[2]))
    return std::nullopt;
  const auto geometry = Geometry::from_text(lines[2]);
  geometry_ = geometry.value_or(Geometry());
  return Header{geometry, lines[4], lines[5]};
}

// Release 1.0.0 recorded no length, and its compressed files could be in any state.
bool Journal::has_progress() const {
  if (geometry_.files > 1) return true;  // each part has a journal of its own
  return geometry_.compression > 0 ? durable_length().has_value() : file_.size() > header_bytes;
}

std::optional<std::int64_t> Journal::length_in(std::int64_t slot) const {
  Slot found{};
  file_.read_at(header_bytes + slot * slot_bytes, &found, slot_bytes);
  if (found.check != check_for(slot, found.digest)) return std::nullopt;
  return found.digest;
}

void Journal::put_length(std::int64_t slot, std::int64_t length) const {
  const Slot value{static_cast<std::uint64_t>(length), check_for(slot, length)};
  file_.write_at(header_bytes + slot * slot_bytes, &value, slot_bytes);
}

std::optional<std::int64_t> Journal::durable_length() const { return length_in(durable_slot); }
std::optional<std::int64_t> Journal::reserved_length() const { return length_in(reserved_slot); }

void Journal::record_durable_length(std::int64_t length) {
  put_length(durable_slot, length);
  file_.sync();
}

void Journal::record_reserved_length(std::int64_t length) {
  put_length(reserved_slot, length);
  file_.flush();
}

std::int64_t Journal::end_of_slots(std::int64_t slabs) {
  return round_up(header_bytes + slabs * slot_bytes, largest_page);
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

void Journal::note(std::int64_t slab, std::uint64_t digest) { noted_.emplace_back(slab, digest); }

void Journal::commit() {
  std::ranges::sort(noted_);
  std::vector<Slot> run;
  for (std::size_t i = 0; i < noted(); ++i) {
    const auto [slab, digest] = noted_[i];
    run.push_back({digest, check_for(slab, digest)});
    if (i + 1 < noted() && noted_[i + 1].first == slab + 1) continue;
    file_.write_at(header_bytes + (slab + 1 - std::ssize(run)) * slot_bytes, run.data(),
                   run.size() * slot_bytes);
    run.clear();
  }
  if (noted() > 0) file_.flush();
  noted_.clear();
}

}  // namespace kindling::detail
