// The output of the methods direct and posix, which writes values to their addresses in the file.

#pragma once

#include <map>
#include <vector>

#include "job/file_io.hpp"
#include "job/output.hpp"

namespace kindling::detail {

/// Hosts that write parts of one page through their caches can undo each other's bytes. So a page
/// belongs to the slab that has the first value in it, and that slab's rank writes all of the
/// page's values. Usually the rest come from its next slab. If not, it also makes the slab that has
/// them.
class PageOutput final : public Output {
 public:
  /// `addresses` says where each entry's values, or its first chunk, start.
  PageOutput(const DataFile& file, const Contents& contents, const Geometry& geometry,
             const Schedule& schedule, const std::vector<std::int64_t>& addresses, bool syncs,
             RankTotals& totals);

  void take(std::size_t entry, const MadeSlab& made) override;
  std::byte* room_for(const Slab& slab) override;
  void flush() override;
  void sync() override;

  /// The size of each of its two buffers.
  static std::int64_t buffer_bytes(const Schedule& schedule);

  /// Whether the file has this slab's values, in the pages that belong to it.
  bool is_in_file(const Slab& slab);

 private:
  /// Where the values of a task lie. Chunks follow one another in row-major order.
  struct Extent {
    ByteRange range;
    const Task* task;
    Shape chunk;
    std::int64_t chunk_stride;
  };
  using RangeVisitor = FunctionRef<void(ByteRange range, const std::byte* values)>;

  void visit_ranges(const Extent& extent, const std::vector<Box>& boxes, const std::byte* values,
                    RangeVisitor visit);
  void make_and_visit(const Extent& extent, const std::vector<Box>& boxes, RangeVisitor visit);
  /// The first extent that ends after this address.
  std::vector<Extent>::const_iterator extent_from(std::int64_t address) const;
  /// The bytes at the start of a range that lie in another's page.
  std::int64_t bytes_of_earlier_page(ByteRange range) const;
  /// Writes the range if it is missing from one of this rank's pages, and says whether it was.
  bool write_if_missing(ByteRange range, const std::byte* values);
  void complete_pages();

  const DataFile& file_;
  const Contents& contents_;
  const Schedule& schedule_;
  std::int64_t page_bytes_;
  /// In the order of their addresses; and each entry's place in that list.
  std::vector<Extent> extents_;
  std::vector<std::size_t> extent_of_entry_;
  /// What this rank has yet to write of its pages: the start of each range, by its end.
  std::map<std::int64_t, std::int64_t> missing_;
  /// Values that it has made for pages which are not its own so far, by their address.
  std::map<std::int64_t, std::vector<std::byte>> kept_;
  std::vector<std::byte> chunk_;
  std::vector<std::byte> other_slab_;
  WriteBehind writes_;
};

}  // namespace kindling::detail
