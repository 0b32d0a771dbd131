// Numbers a job's chunks, and reads and writes their places.

#include "job/chunk_table.hpp"

#include <algorithm>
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
    firsts_[task.entry + 1] = Slabs::boxes(entry.sizes, geometry.storage_of(entry).chunk).count();
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

std::int64_t ChunkTable::offset_of(std::int64_t chunk) const {
  return start_ + chunk * static_cast<std::int64_t>(sizeof(Location));
}

void ChunkTable::put(std::int64_t first, const std::vector<Location>& places) const {
  file_.write_at(offset_of(first), places.data(), places.size() * sizeof(Location));
}

std::vector<ChunkTable::Location> ChunkTable::get(std::int64_t first, std::int64_t count) const {
  std::vector<Location> places(count);
  file_.read_at(offset_of(first), places.data(), places.size() * sizeof(Location));
  if (std::ranges::any_of(places, [](const Location& place) { return place.bytes <= 0; }))
    fail(file_.path(), "has lost the places of some chunks; remove it, and the job starts again");
  return places;
}

}  // namespace kindling::detail
