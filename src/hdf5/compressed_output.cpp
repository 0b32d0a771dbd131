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
                                   const Schedule& schedule, const Share& share,
                                   const Communicator& communicator, bool syncs)
    : data_(data),
      journal_(journal),
      contents_(contents),
      geometry_(geometry),
      communicator_(communicator),
      syncs_(syncs),
      alignment_(communicator.size() == 1 ? 1 : page_size(communicator)),
      table_(journal, contents, geometry, schedule) {
  table_.begin_log(share, communicator);
  std::int64_t ends[2] = {};
  communicator.on_root([&] {
    const std::int64_t of_hdf5 = h5::RawFile(data).end();
    ends[0] = journal.durable_length().value_or(of_hdf5);
    // HDF5's own end is the later one if a run was killed while it finished the file.
    ends[1] = std::max(of_hdf5, ends[0]);
    if (data.size() > ends[1]) data.truncate(ends[1]);
  });
  communicator.reduce(ends, MPI_MAX);
  end_ = ends[0];
  first_free_ = ends[1];
}

void CompressedOutput::hold(std::int64_t chunk, std::span<const std::byte> stored) {
  held_.push_back({chunk, {std::ssize(pending_chunks_), std::ssize(stored)}});
  pending_chunks_.insert(pending_chunks_.end(), stored.begin(), stored.end());
}

void CompressedOutput::take(std::size_t entry, const MadeSlab& made) {
  const Box& box = made.boxes.at(0);
  const std::byte* values = made.values;
  const Entry& tensor = contents_.entries[entry];
  const std::int64_t width = element_size(tensor.dtype);
  if (tensor.sizes.empty()) return hold(table_.first_of(entry), std::span(values, width));

  const Shape chunk = geometry_.storage_of(tensor).chunk;
  const Slabs parts = Slabs::boxes(box.extent, chunk);
  std::vector<std::vector<std::byte>> stored(parts.count());
  parallel_ranges({"compress"},
                  {{}, parts.count(), product(box.extent) * width, Scheduling::dynamic},
                  [&](std::int64_t begin, std::int64_t end) {
                    ChunkFilter filter(chunk, width, geometry_.compression,
                                       tensor.recipe.value().plan().traits().call != nullptr);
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
  constexpr std::size_t most_pending_bytes = std::size_t{8} << 20;
  constexpr std::size_t most_pending_chunks = 1 << 16;
  return pending_chunks_.size() >= most_pending_bytes || held_.size() >= most_pending_chunks;
}

void CompressedOutput::end_round() {
  const std::int64_t bytes = round_up(std::ssize(pending_chunks_), alignment_);
  const std::int64_t of_all = communicator_.reduced(bytes, MPI_SUM);
  if (of_all == 0) return;
  const std::int64_t start = round_up(std::max(end_, first_free_), alignment_);
  const std::int64_t address = start + communicator_.exclusive_sum(bytes);
  end_ = start + of_all;
  // A job that takes over replaces the journal first, and then reads the reservation. So either
  // this job stops here, or that one leaves these bytes alone.
  communicator_.on_root([&] {
    journal_.record_reserved_length(end_);
    journal_.require_still_held();
  });
  communicator_.throw_on_all_if_any_fails([&] {
    pending_chunks_.resize(bytes);
    data_.write_at(address, pending_chunks_.data(), bytes);
    data_.flush();
    if (syncs_ && bytes > 0) data_.start_write_back(address, bytes);
    for (ChunkTable::Record& record : held_) record.location.address += address;
    table_.append(held_);
  });
  pending_chunks_.clear();
  held_.clear();
}

void CompressedOutput::flush() {
  communicator_.throw_on_all_if_any_fails([&] { journal_.file().flush(); });
}

// The places of the chunks must be durable too before their slabs are recorded.
void CompressedOutput::sync() {
  communicator_.throw_on_all_if_any_fails([&] {
    data_.sync();
    if (!communicator_.is_root()) journal_.file().sync();
  });
  communicator_.on_root([&] { journal_.record_durable_length(end_); });
}

void CompressedOutput::make_readable(bool sync) const {
  if (communicator_.size() > 1) journal_.file().drop_from_cache();
  table_.read_logs();
  index_chunks(data_, end_, contents_, geometry_, table_, sync);
}

}  // namespace kindling::detail
