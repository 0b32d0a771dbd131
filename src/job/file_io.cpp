// Splits writes into direct and buffered ones, and runs writes and reads on a second thread.

#include "job/file_io.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "core/error.hpp"
#include "core/shape.hpp"

namespace kindling::detail {

DataFile::DataFile(const std::string& path, int flags, Method method)
    : buffered_(path, flags), method_(method) {
  if (method != Method::automatic && method != Method::direct) return;
  direct_.emplace(path, flags);
  is_direct_ = true;
  moved_by(fcntl(direct_->descriptor(), F_SETFL, O_DIRECT), "open");
}

std::int64_t DataFile::moved_by(std::int64_t result, const char* action) const {
  if (result >= 0 || errno == EINTR) return std::max<std::int64_t>(result, 0);
  if (errno != EINVAL && errno != EOPNOTSUPP) buffered_.fail_with(action, errno);
  if (method_ == Method::direct)
    fail<SystemError>(buffered_.path(), "its file system refuses direct I/O; use the method posix");
  is_direct_ = false;
  return 0;
}

void DataFile::write(ByteRange range, const std::byte* data) const {
  // A direct write waits for the disk, which a short one is not worth.
  constexpr std::int64_t least_direct_bytes = 64 << 10;
  const std::int64_t first = round_up(range.address, direct_alignment);
  const std::int64_t middle = range.end() / direct_alignment * direct_alignment - first;
  std::int64_t done = 0;
  if (is_direct_ && middle >= least_direct_bytes) {
    done = first - range.address;
    buffered_.write_at(range.address, data, done);
    done += moved_by(pwrite(direct_.value().descriptor(), data + done, middle, first), "write");
  }
  buffered_.write_at(range.address + done, data + done, range.bytes - done);
}

void DataFile::read(ByteRange range, std::byte* data) const {
  std::int64_t done = 0;
  if (is_direct_) {
    done = moved_by(pread(direct_.value().descriptor(), data,
                          round_up(range.bytes, direct_alignment), range.address),
                    "read");
  }
  if (done < range.bytes) buffered_.read_at(range.address + done, data + done, range.bytes - done);
}

std::byte* DoubleBuffer::own() {
  if (own_ != nullptr) return own_;
  // A large allocation has huge pages, on which direct I/O is faster.
  const std::int64_t each = round_up(bytes_, direct_alignment);
  memory_ = allocate("buffer", 2 * each + direct_alignment, {});
  own_ = memory_.data + (0 - reinterpret_cast<std::uintptr_t>(memory_.data)) % direct_alignment;
  other_ = own_ + each;
  return own_;
}

void DoubleBuffer::exchange(std::function<void(std::byte*)> work) {
  wait();
  // Where no thread can be started, the work is done in wait().
  work_ = std::async(std::launch::async | std::launch::deferred,
                     [work = std::move(work), buffer = own()] {
                       const Stopwatch watch;
                       work(buffer);
                       return watch.seconds();
                     });
  // On a rank that is bound to one core, the thread would otherwise start only after a time slice.
  std::this_thread::yield();
  std::swap(own_, other_);
}

const std::byte* DoubleBuffer::wait() {
  if (work_.valid()) totals_.in_background += work_.get();
  return other_;
}

WriteBehind::WriteBehind(const DataFile& file, std::int64_t buffer_bytes, bool starts_write_back,
                         RankTotals& totals)
    : file_(file),
      starts_write_back_(starts_write_back),
      buffers_(round_up(buffer_bytes, direct_alignment), totals) {}

std::int64_t WriteBehind::offset_for(std::int64_t address) const {
  if (held_.empty()) return address % direct_alignment;
  const auto& [last, offset] = held_.back();
  if (last.end() == address) return offset + last.bytes;
  return round_up(offset + last.bytes, direct_alignment) + address % direct_alignment;
}

std::byte* WriteBehind::room_for(ByteRange range) {
  if (range.address % direct_alignment + range.bytes > buffers_.bytes()) return nullptr;
  if (offset_for(range.address) + range.bytes > buffers_.bytes()) start_writing();
  return buffers_.own() + offset_for(range.address);
}

void WriteBehind::write(ByteRange range, const std::byte* data) {
  while (range.bytes > 0) {
    if (offset_for(range.address) >= buffers_.bytes()) start_writing();
    const std::int64_t offset = offset_for(range.address);
    const std::int64_t bytes = std::min(range.bytes, buffers_.bytes() - offset);
    if (data != buffers_.own() + offset) std::memcpy(buffers_.own() + offset, data, bytes);
    if (held_.empty() || held_.back().first.end() != range.address)
      held_.push_back({{range.address, 0}, offset});
    held_.back().first.bytes += bytes;
    range = {range.address + bytes, range.bytes - bytes};
    data += bytes;
  }
}

void WriteBehind::start_writing() {
  if (held_.empty()) return;
  buffers_.exchange([this, held = std::exchange(held_, {})](const std::byte* buffer) {
    for (const auto& [range, offset] : held) {
      file_.write(range, buffer + offset);
      if (starts_write_back_ && !file_.is_direct() && range.bytes >= 64 << 10)
        file_.buffered().start_write_back(range.address, range.bytes);
    }
  });
}

void WriteBehind::finish() {
  start_writing();
  buffers_.wait();
}

void read_ranges(const DataFile& file, const std::vector<ByteRange>& ranges, std::byte* buffer) {
  std::int64_t filled = 0;
  for (const ByteRange& range : ranges) {
    const std::int64_t before = range.address % direct_alignment;
    std::byte* aligned = buffer + round_up(filled, direct_alignment);
    file.read({range.address - before, before + range.bytes}, aligned);
    if (aligned + before != buffer + filled)
      std::memmove(buffer + filled, aligned + before, range.bytes);
    filled += range.bytes;
  }
}

void for_each_range(const std::vector<Box>& boxes, const Shape& sizes, DType dtype,
                    std::int64_t address, FunctionRef<void(ByteRange)> visit) {
  const Shape strides = row_major_strides(sizes);
  const std::int64_t width = element_size(dtype);
  ByteRange last{0, 0};
  for (const Box& box : boxes) {
    Shape pieces = box.extent;
    std::int64_t bytes = width;
    for (std::size_t d = sizes.size(); d-- > 0;) {
      bytes *= std::exchange(pieces[d], 1);
      if (box.extent[d] < sizes[d]) break;
    }
    for (std::int64_t p = 0; p < product(pieces); ++p) {
      const std::int64_t start =
          address + (dot(box.offset, strides) + dot(unravel(p, pieces), strides)) * width;
      if (start != last.end()) {
        if (last.bytes > 0) visit(last);
        last = {start, 0};
      }
      last.bytes += bytes;
    }
  }
  if (last.bytes > 0) visit(last);
}

}  // namespace kindling::detail
