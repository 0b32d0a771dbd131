// From a slab's number to its values.

#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/shape.hpp"
#include "factories/recipe.hpp"
#include "job/digest_queued.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

struct MadeSlab {
  Slab slab;
  std::vector<Box> boxes;
  /// The values in host memory, valid until the next slab is asked for. It is null if they stayed
  /// on the GPU.
  const std::byte* values = nullptr;
  /// It is set if the GPU made the slab.
  std::optional<std::uint64_t> digest{};
};

/// Materialises slabs in the order in which they are asked for. On a GPU it keeps three under way,
/// each on its own queue, so that one is generated while one is copied and the caller writes one.
class SlabMaker {
 public:
  SlabMaker(const Contents& contents, const Schedule& schedule, Device device, bool wants_values);
  SlabMaker(const SlabMaker&) = delete;
  SlabMaker& operator=(const SlabMaker&) = delete;
  ~SlabMaker();

  static int buffers_on(Device device) { return device.is_gpu() ? 3 : 1; }

  bool has_room() const { return asked_.size() < slots_.size(); }
  /// Whether ask() would make this slab at once, and need not keep it.
  bool can_make_in_place(const Slab& slab) const;
  /// If that is so, `place` may say where its values go.
  void ask(const Slab& slab, std::byte* place = nullptr);
  /// The slab that take() would give.
  const Slab* next() const { return asked_.empty() ? nullptr : &asked_.front().slab; }
  MadeSlab take();

 private:
  struct Slot {
    Queue queue;
    /// Each is allocated when a slab first needs it.
    Allocation host{};
    Allocation device{};
    std::optional<QueuedDigest> digest{};
  };

  void make_on_gpu(MadeSlab& made, const Entry& entry, Slot& slot);
  std::byte* host_buffer(Slot& slot);

  const Contents& contents_;
  const Schedule& schedule_;
  Device device_;
  bool wants_values_;
  std::vector<Slot> slots_;
  std::deque<MadeSlab> asked_;
  std::size_t taken_ = 0;
  std::optional<Slab> last_asked_;
  /// In a chain, the slab before the one that is being made.
  Allocation input_{};
};

/// Calls visit(box, its values) for each box of a slab's buffer.
template <class Byte, class Visitor>
void for_each_box(const std::vector<Box>& boxes, Byte* values, DType dtype, const Visitor& visit) {
  for (const Box& box : boxes) {
    visit(box, values);
    values += product(box.extent) * element_size(dtype);
  }
}

/// Makes boxes of an entry one after another in `buffer`. `input` is a parameter of its recipe
/// whose values for the same boxes are in `of_input`.
void materialize_boxes(const std::vector<Box>& boxes, const Entry& entry, ExecSpace exec_space,
                       std::byte* buffer, const Recipe* input = nullptr,
                       std::byte* of_input = nullptr);

/// Digests such boxes in host memory.
std::uint64_t digest_boxes(const std::vector<Box>& boxes, const Entry& entry,
                           const std::byte* values);

}  // namespace kindling::detail
