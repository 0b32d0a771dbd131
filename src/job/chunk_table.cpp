// Numbers a job's chunks, and reads and writes their places.

#include "job/chunk_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/error.hpp"

namespace kindling::detail {

ChunkTable::ChunkTable(const Journal& journal, const Contents& contents, const Geometry& geometry,
                       const Schedule& schedule)
    : file_(journal.file()),
      start_(Journal::end_of_slots(schedule.slab_count())),
      firsts_(contents.entries.size() + 1) {
  for (const Task& task : schedule.tasks()) {
    const Entry& entry = contents.entries[task.entry];
    const Shape chunk = geometry.storage_of(entry).chunk;
    firsts_[task.entry + 1] = Tiling(entry.sizes, chunk).count();
    chunks_per_slab_.push_back(Tiling(task.slabs.slab_around(0)[0].extent, chunk).count());
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

std::int64_t ChunkTable::offset_of(std::int64_t chunk) const {
  return start_ + chunk * static_cast<std::int64_t>(sizeof(Location));
}

std::int64_t ChunkTable::start_of_logs() const {
  return round_up(offset_of(firsts_.back()), largest_page);
}

void ChunkTable::begin_log(const Share& share, const Communicator& communicator) {
  std::int64_t chunks = 0;
  for (const Share::Portion& portion : share.portions()) {
    for (const std::size_t task : portion.tasks)
      chunks += (portion.end - portion.first) * chunks_per_slab_[task];
  }
  const std::int64_t bytes =
      round_up(chunks * std::int64_t{sizeof(Record)}, page_size(communicator));
  const std::int64_t of_all = communicator.reduced(bytes, MPI_SUM);
  std::int64_t start = 0;
  communicator.on_root([&] {
    start = std::max(start_of_logs(), round_up(file_.size(), largest_page));
    file_.truncate(start + of_all);
  });
  end_of_log_ = communicator.reduced(start, MPI_MAX) + communicator.exclusive_sum(bytes);
}

void ChunkTable::append(const std::vector<Record>& records) {
  const auto bytes = static_cast<std::int64_t>(records.size() * sizeof(Record));
  file_.write_at(std::exchange(end_of_log_, end_of_log_ + bytes), records.data(), bytes);
}

void ChunkTable::read_logs() const {
  std::vector<Record> records(1 << 15);
  const auto bytes = static_cast<std::int64_t>(records.size() * sizeof(Record));
  for (std::int64_t at = start_of_logs(), end = file_.size(); at < end; at += bytes) {
    file_.read_at(at, records.data(), bytes);
    std::map<std::int64_t, Location> places;
    for (const Record& record : records) {
      if (record.location.bytes > 0 && record.chunk >= 0 && record.chunk < firsts_.back())
        places[record.chunk] = record.location;
    }
    std::vector<Location> run;
    for (const auto& [chunk, location] : places) {
      run.push_back(location);
      if (places.contains(chunk + 1)) continue;
      file_.write_at(offset_of(chunk + 1 - std::ssize(run)), run.data(),
                     run.size() * sizeof location);
      run.clear();
    }
  }
}

std::vector<ChunkTable::Location> ChunkTable::get(std::int64_t first, std::int64_t count) const {
  std::vector<Location> places(count);
  file_.read_at(offset_of(first), places.data(), places.size() * sizeof(Location));
  if (std::ranges::any_of(places, [](const Location& place) { return place.bytes <= 0; }))
    fail(file_.path(), "has lost the places of some chunks; remove it, and the job starts again");
  return places;
}

}  // namespace kindling::detail
