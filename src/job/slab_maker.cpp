// Materialises slabs into buffers that take turns.

#include "job/slab_maker.hpp"

#include <utility>

namespace kindling::detail {

SlabMaker::SlabMaker(const Contents& contents, const Schedule& schedule, Device device)
    : contents_(contents), schedule_(schedule) {
  if (device.is_meta()) throw Error("the device meta makes no values to write");
  const std::int64_t bytes = schedule.largest_slab_bytes();
  for (int i = 0; i < buffers_on(device); ++i) {
    Allocation host = allocate("slab", bytes, {.pinned = device.is_gpu()});
    slots_.push_back({Queue(device), std::move(host),
                      device.is_gpu() ? allocate("slab", bytes, {device}) : Allocation{}});
  }
}

SlabMaker::~SlabMaker() {
  for (const Slot& slot : slots_) fence(slot.queue.executor());
}

void SlabMaker::ask(const Slab& slab) {
  const Slot& slot = slots_[(taken_ + asked_.size()) % slots_.size()];
  const Executor executor = slot.queue.executor();
  const Task& task = schedule_.tasks()[slab.task];
  const Recipe& recipe = contents_.entries[task.entry].recipe.value();
  const bool on_gpu = executor.kind == Executor::Kind::gpu;
  recipe.plan().source->require_usable("write", device_of(executor));
  if (std::exchange(series_task_, slab.task) != slab.task) series_.emplace(recipe.plan());
  asked_.push_back({slab, task.slabs.slab(slab.index), slot.host.data});
  for_each_box(asked_.back().boxes, on_gpu ? slot.device.data : slot.host.data, recipe.dtype(),
               [&](const Box& box, std::byte* values) {
                 const Memory memory{values, recipe.dtype(), box.extent,
                                     row_major_strides(box.extent)};
                 materialize_as_stored(executor, memory, recipe.plan(), box);
               });
  if (on_gpu) queue_gpu_copy(executor, slot.host.data, slot.device.data, schedule_.bytes_in(slab));
}

MadeSlab SlabMaker::take() {
  fence(slots_[taken_++ % slots_.size()].queue.executor());
  MadeSlab made = std::move(asked_.front());
  asked_.pop_front();
  return made;
}

}  // namespace kindling::detail
