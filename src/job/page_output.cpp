// Finds the addresses of a slab's values, and completes the pages in which they end.

#include "job/page_output.hpp"

#include <algorithm>
#include <cstring>

#include "core/shape.hpp"

namespace kindling::detail {

// Several slabs make one write, so that a slab stays in the cache and a write is still large.
std::int64_t PageOutput::buffer_bytes(const Schedule& schedule) {
  return std::clamp<std::int64_t>(8 * schedule.largest_slab_bytes(), 1 << 20, 8 << 20);
}

PageOutput::PageOutput(const DataFile& file, const Contents& contents, const Geometry& geometry,
                       const Schedule& schedule, const std::vector<std::int64_t>& addresses,
                       bool syncs, RankTotals& totals)
    : file_(file),
      contents_(contents),
      schedule_(schedule),
      page_bytes_(geometry.page_bytes),
      extent_of_entry_(contents.entries.size()),
      writes_(file, buffer_bytes(schedule), syncs, totals) {
  for (const Task& task : schedule.tasks()) {
    const Entry& entry = contents.entries[task.entry];
    const Shape chunk = geometry.storage_of(entry).chunk;
    const std::int64_t stride = chunk.empty() ? 0 : geometry.chunk_stride(entry);
    const std::int64_t bytes =
        chunk.empty() ? task.bytes : Tiling(entry.sizes, chunk).count() * stride;
    extents_.push_back({{addresses[task.entry], bytes}, &task, chunk, stride});
  }
  std::ranges::sort(extents_, {}, [](const Extent& extent) { return extent.range.address; });
  for (std::size_t x = 0; x < extents_.size(); ++x) extent_of_entry_[extents_[x].task->entry] = x;
}

void PageOutput::visit_ranges(const Extent& extent, const std::vector<Box>& boxes,
                              const std::byte* values, RangeVisitor visit) {
  const Entry& entry = contents_.entries[extent.task->entry];
  if (extent.chunk.empty()) {
    return for_each_range(
        boxes, entry.sizes, entry.dtype, extent.range.address,
        [&](ByteRange range) { visit(range, std::exchange(values, values + range.bytes)); });
  }
  const Box& box = boxes.at(0);
  const Shape strides = row_major_strides(box.extent);
  const Shape chunk_strides = row_major_strides(extent.chunk);
  const Shape number_strides = row_major_strides(Tiling(entry.sizes, extent.chunk).counts());
  const std::int64_t width = extent.task->element_bytes;
  const Tiling chunks(box.extent, extent.chunk);
  for (std::int64_t c = 0; c < chunks.count(); ++c) {
    const Box part = chunks.tile(c);
    chunk_.assign(extent.chunk_stride, std::byte{});
    Shape rows = part.extent;
    const std::int64_t length = std::exchange(rows[rows.size() - 1], 1);
    for (std::int64_t r = 0; r < product(rows); ++r) {
      const Shape row = unravel(r, rows);
      std::memcpy(&chunk_[dot(row, chunk_strides) * width],
                  values + (dot(part.offset, strides) + dot(row, strides)) * width, length * width);
    }
    std::int64_t number = 0;
    for (std::size_t d = 0; d < rows.size(); ++d)
      number += (box.offset[d] + part.offset[d]) / extent.chunk[d] * number_strides[d];
    visit({extent.range.address + number * extent.chunk_stride, extent.chunk_stride},
          chunk_.data());
  }
}

void PageOutput::make_and_visit(const Extent& extent, const std::vector<Box>& boxes,
                                RangeVisitor visit) {
  other_slab_.resize(extent.task->slabs.most_elements() * extent.task->element_bytes);
  materialize_boxes(boxes, contents_.entries[extent.task->entry], {}, other_slab_.data());
  visit_ranges(extent, boxes, other_slab_.data(), visit);
}

std::vector<PageOutput::Extent>::const_iterator PageOutput::extent_from(
    std::int64_t address) const {
  return std::ranges::upper_bound(extents_, address, {},
                                  [](const Extent& extent) { return extent.range.end(); });
}

std::int64_t PageOutput::bytes_of_earlier_page(ByteRange range) const {
  const std::int64_t page = range.address / page_bytes_ * page_bytes_;
  if (std::max(page, extent_from(page)->range.address) == range.address) return 0;
  return std::min(range.bytes, page + page_bytes_ - range.address);
}

bool PageOutput::write_if_missing(ByteRange range, const std::byte* values) {
  const auto found = missing_.upper_bound(range.address);
  if (found == missing_.end() || found->second > range.address) return false;
  writes_.write(range, values);
  const std::int64_t start = std::exchange(found->second, range.end());
  if (found->first <= range.end()) missing_.erase(found);
  if (start < range.address) missing_[range.address] = start;
  return true;
}

std::byte* PageOutput::room_for(const Slab& slab) {
  const Task& task = schedule_.tasks()[slab.task];
  const Extent& extent = extents_[extent_of_entry_[task.entry]];
  if (!extent.chunk.empty() || !task.slabs.are_runs()) return nullptr;
  const std::int64_t address =
      extent.range.address + slab.index * task.slabs.most_elements() * task.element_bytes;
  return address % page_bytes_ == 0 ? writes_.room_for({address, schedule_.bytes_in(slab)})
                                    : nullptr;
}

void PageOutput::take(std::size_t entry, const MadeSlab& made) {
  visit_ranges(extents_[extent_of_entry_[entry]], made.boxes, made.values,
               [&](ByteRange range, const std::byte* values) {
                 const std::int64_t head = bytes_of_earlier_page(range);
                 if (head > 0 && !write_if_missing({range.address, head}, values))
                   kept_[range.address].assign(values, values + head);
                 if (head == range.bytes) return;
                 writes_.write({range.address + head, range.bytes - head}, values + head);
                 if (range.end() % page_bytes_ != 0)
                   missing_[round_up(range.end(), page_bytes_)] = range.end();
               });
  constexpr std::int64_t most_kept_bytes = 8 << 20;
  if ((std::ssize(kept_) + std::ssize(missing_)) * page_bytes_ > most_kept_bytes) complete_pages();
}

void PageOutput::complete_pages() {
  for (const auto& [address, values] : std::exchange(kept_, {}))
    write_if_missing({address, std::ssize(values)}, values.data());
  while (!missing_.empty()) {
    const auto [end, start] = *missing_.begin();
    const auto extent = extent_from(start);
    if (extent == extents_.end() || extent->range.address >= end) {
      missing_.erase(end);  // it has only metadata, or nothing
      continue;
    }
    const std::int64_t offset = std::max<std::int64_t>(start - extent->range.address, 0);
    std::int64_t position = offset / extent->task->element_bytes;
    if (!extent->chunk.empty()) {
      const Shape& sizes = contents_.entries[extent->task->entry].sizes;
      position = dot(Tiling(sizes, extent->chunk).tile(offset / extent->chunk_stride).offset,
                     row_major_strides(sizes));
    }
    make_and_visit(*extent, extent->task->slabs.slab_around(position),
                   [&](ByteRange range, const std::byte* values) {
                     if (const std::int64_t head = bytes_of_earlier_page(range); head > 0)
                       write_if_missing({range.address, head}, values);
                   });
  }
}

void PageOutput::flush() {
  complete_pages();
  writes_.finish();
  file_.buffered().flush();
}

void PageOutput::sync() {
  flush();
  file_.buffered().sync();
}

bool PageOutput::is_in_file(const Slab& slab) {
  const Task& task = schedule_.tasks()[slab.task];
  std::vector<std::byte> stored;
  bool is_equal = true;
  make_and_visit(extents_[extent_of_entry_[task.entry]], task.slabs.slab(slab.index),
                 [&](ByteRange range, const std::byte* values) {
                   const std::int64_t head = bytes_of_earlier_page(range);
                   stored.resize(range.bytes - head);
                   file_.buffered().read_at(range.address + head, stored.data(), stored.size());
                   is_equal &= std::equal(stored.begin(), stored.end(), values + head);
                 });
  return is_equal;
}

}  // namespace kindling::detail
