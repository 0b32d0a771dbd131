// Compresses slabs, and appends them to the file round by round.

#include "hdf5/compressed_output.hpp"

#include "backend/threads.hpp"
#include "core/shape.hpp"
#include "hdf5/chunk_filter.hpp"
#include "hdf5/chunk_index.hpp"
#include "hdf5/raw_file.hpp"

namespace kindling::detail {

CompressedOutput::CompressedOutput(const PosixFile& data, Journal& journal,
                                   const Contents& contents, const Geometry& geometry,
                                   const Schedule& schedule, const Team& team)
    : data_(data),
      journal_(journal),
      contents_(contents),
      geometry_(geometry),
      team_(team),
      table_(journal, contents, geometry, schedule) {
  std::int64_t ends[2] = {};
  team.on_first([&] {
    const std::int64_t of_hdf5 = h5::RawFile(data).end();
    ends[0] = journal.durable_length().value_or(of_hdf5);
    // HDF5's own end is the later one if a run was killed while it finished the file.
    ends[1] = std::max(of_hdf5, ends[0]);
    if (data.size() > ends[1]) data.truncate(ends[1]);
  });
  team.reduce(ends, MPI_MAX);
  end_ = ends[0];
  first_free_ = ends[1];
}

// On NFS, hosts that append to one page may undo each other's writes.
std::int64_t CompressedOutput::padded(std::int64_t bytes) const {
  constexpr std::int64_t page = 4096;
  return team_.size() == 1 ? bytes : ceil_div(bytes, page) * page;
}

void CompressedOutput::hold(std::int64_t chunk, std::span<const std::byte> stored) {
  held_.push_back({chunk, std::ssize(parcel_), std::ssize(stored)});
  parcel_.insert(parcel_.end(), stored.begin(), stored.end());
}

void CompressedOutput::take(std::size_t entry, const Box& box, const std::byte* values) {
  const Entry& tensor = contents_.entries[entry];
  const std::int64_t width = element_size(tensor.dtype);
  if (tensor.sizes.empty()) return hold(table_.first_of(entry), std::span(values, width));

  const Shape chunk = geometry_.storing_of(tensor).chunk;
  const Slabs parts = Slabs::boxes(box.extent, chunk);
  std::vector<std::vector<std::byte>> stored(parts.count());
  parallel_ranges({"compress"},
                  {{}, parts.count(), product(box.extent) * width, Scheduling::dynamic},
                  [&](std::int64_t begin, std::int64_t end) {
                    ChunkFilter filter(chunk, width, geometry_.compression);
                    for (std::int64_t p = begin; p < end; ++p)
                      stored[p] = filter.apply(values, box.extent, parts.slab(p)[0]);
                  });

  const Shape strides = row_major_strides(Slabs::boxes(tensor.sizes, chunk).counts());
  const Shape counts = parts.counts();
  std::int64_t corner = table_.first_of(entry);
  for (std::size_t d = 0; d < chunk.size(); ++d) corner += box.offset[d] / chunk[d] * strides[d];
  for (std::int64_t p = 0; p < std::ssize(stored); ++p)
    hold(corner + dot(unravel(p, counts), strides), stored[p]);
}

bool CompressedOutput::is_full() const {
  constexpr std::size_t parcel_bytes = std::size_t{8} << 20;
  // The first rank hears of every rank's chunks.
  constexpr std::size_t parcel_chunks = 1024;
  return parcel_.size() >= parcel_bytes || held_.size() >= parcel_chunks;
}

void CompressedOutput::record_places(std::int64_t parcel_address) {
  std::vector<std::int64_t> own;
  for (const Held& held : held_)
    own.insert(own.end(), {held.chunk, parcel_address + held.offset, held.bytes});
  const std::vector<std::int64_t> all = team_.gather(std::move(own));
  team_.on_first([&] {
    std::vector<ChunkTable::Place> run;
    for (std::size_t i = 0; i < all.size(); i += 3) {
      const std::int64_t next = all[i] + 1;
      run.push_back({all[i + 1], all[i + 2]});
      if (i + 3 < all.size() && all[i + 3] == next) continue;
      table_.put(next - std::ssize(run), run);
      run.clear();
    }
  });
}

void CompressedOutput::end_round() {
  const std::int64_t bytes = padded(std::ssize(parcel_));
  const std::int64_t of_all = team_.reduced(bytes, MPI_SUM);
  if (of_all == 0) return;
  const std::int64_t start = padded(std::max(end_, first_free_));
  const std::int64_t address = start + team_.sum_before(bytes);
  end_ = start + of_all;
  // A job that takes over first replaces the journal, and then reads the reservation. So either
  // this job stops here, or that one leaves these bytes alone.
  team_.on_first([&] {
    journal_.record_reserved_length(end_);
    journal_.require_still_held();
  });
  team_.agree([&] {
    parcel_.resize(bytes);
    data_.write_at(address, parcel_.data(), bytes);
    data_.flush();
  });
  record_places(address);
  parcel_.clear();
  held_.clear();
}

void CompressedOutput::sync() {
  team_.agree([&] { data_.sync(); });
  team_.on_first([&] { journal_.record_durable_length(end_); });
}

void CompressedOutput::make_readable(bool sync) const {
  index_chunks(data_, end_, contents_, geometry_, table_, sync);
}

}  // namespace kindling::detail
