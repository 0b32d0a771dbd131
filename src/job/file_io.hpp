// Large writes and reads that overlap other work, past the page cache where that can be.

#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <vector>

#include "backend/memory.hpp"
#include "core/files.hpp"
#include "job/options.hpp"
#include "job/rank_totals.hpp"

namespace kindling::detail {

struct ByteRange {
  std::int64_t address;
  std::int64_t bytes;
  std::int64_t end() const { return address + bytes; }
};

/// Direct I/O needs its addresses, lengths and memory to be multiples of this.
inline constexpr std::int64_t direct_alignment = 4096;

/// A file that is open for both direct and buffered I/O. With Method::automatic, it goes over to
/// the page cache when the file system refuses direct I/O.
class DataFile {
 public:
  DataFile(const std::string& path, int flags, Method method);

  const PosixFile& buffered() const { return buffered_; }
  bool is_direct() const { return is_direct_; }

  /// `data` and the address must leave the same remainder by direct_alignment.
  void write(ByteRange range, const std::byte* data) const;
  /// `data` and the address must be aligned, and `data` must have room up to an aligned end.
  void read(ByteRange range, std::byte* data) const;

 private:
  /// Takes the result of a direct call, and gives the bytes that it has moved.
  std::int64_t moved_by(std::int64_t result, const char* action) const;

  PosixFile buffered_;
  std::optional<PosixFile> direct_;
  Method method_;
  mutable std::atomic<bool> is_direct_ = false;
};

/// Two aligned buffers, of which another thread has one while the caller has the other.
class DoubleBuffer {
 public:
  DoubleBuffer(std::int64_t bytes, RankTotals& totals) : bytes_(bytes), totals_(totals) {}

  std::int64_t bytes() const { return bytes_; }
  std::byte* own();
  /// Waits, gives the caller's buffer to `work` on another thread, and takes the other one.
  void exchange(std::function<void(std::byte*)> work);
  /// Waits for that work, throws its error, and gives its buffer.
  const std::byte* wait();

 private:
  std::int64_t bytes_;
  RankTotals& totals_;
  Allocation memory_{};
  std::byte* own_ = nullptr;
  std::byte* other_ = nullptr;
  /// It gives the seconds that the work took. Its destructor waits, so it comes after the memory.
  std::future<double> work_;
};

/// Collects writes, joins those that adjoin, and makes them while the caller goes on.
class WriteBehind {
 public:
  WriteBehind(const DataFile& file, std::int64_t buffer_bytes, bool starts_write_back,
              RankTotals& totals);

  /// Where the next write() would copy this range to, or null if it is too long. Values that are
  /// made there are not copied.
  std::byte* room_for(ByteRange range);
  void write(ByteRange range, const std::byte* data);
  /// Returns once the system has all that was written.
  void finish();

 private:
  std::int64_t offset_for(std::int64_t address) const;
  void start_writing();

  const DataFile& file_;
  bool starts_write_back_;
  DoubleBuffer buffers_;
  /// Each range in the caller's buffer, with its offset there.
  std::vector<std::pair<ByteRange, std::int64_t>> held_;
};

/// Reads these ranges, and leaves them one after another. The buffer is aligned, and needs
/// 3 * direct_alignment bytes more than they have.
void read_ranges(const DataFile& file, const std::vector<ByteRange>& ranges, std::byte* buffer);

/// Calls `visit` for each contiguous piece, in order, of boxes of a row-major array at `address`.
void for_each_range(const std::vector<Box>& boxes, const Shape& sizes, DType dtype,
                    std::int64_t address, FunctionRef<void(ByteRange)> visit);

}  // namespace kindling::detail
