// Makes slabs in a ring of buffers.

#include "job/slab_maker.hpp"

#include <utility>

#include "backend/memory.hpp"

namespace kindling::detail {
namespace {

/// `input` is a parameter of the recipe whose values for the same boxes are in `of_input`.
void materialize_boxes(const std::vector<Box>& boxes, const Recipe& recipe, ExecSpace exec_space,
                       std::byte* buffer, const Recipe* input = nullptr,
                       std::byte* of_input = nullptr) {
  for_each_box(boxes, buffer, recipe.dtype(), [&](const Box& box, std::byte* values) {
    const Memory memory{values, recipe.dtype(), box.extent, row_major_strides(box.extent)};
    if (input == nullptr) return materialize_as_stored(exec_space, memory, recipe.plan(), box);
    const ReadyInput made{
        &input->plan(), box.offset, {of_input, input->dtype(), memory.sizes, memory.strides}};
    materialize_as_stored(exec_space, memory, recipe.plan(), box, &made);
    of_input += product(box.extent) * element_size(input->dtype());
  });
}

}  // namespace

SlabMaker::SlabMaker(const Contents& contents, const Schedule& schedule, Device device,
                     bool wants_values)
    : contents_(contents), schedule_(schedule), device_(device), wants_values_(wants_values) {
  for (int i = 0; i < buffers_on(device); ++i) slots_.push_back({Queue(device)});
}

SlabMaker::~SlabMaker() {
  for (const Slot& slot : slots_) fence(slot.queue.exec_space());
}

std::byte* SlabMaker::host_buffer(Slot& slot) {
  if (slot.host.data == nullptr)
    slot.host = allocate("slab", schedule_.largest_slab_bytes(), {.pinned = device_.is_gpu()});
  return slot.host.data;
}

void SlabMaker::make_on_gpu(MadeSlab& made, const Entry& entry, Slot& slot) {
  const ExecSpace exec_space = slot.queue.exec_space();
  if (!slot.digest) {
    slot.device = allocate("slab", schedule_.largest_slab_bytes(), {device_});
    wait_until_usable(slot.device);
    slot.digest.emplace(exec_space);
  }
  slot.digest->begin();
  materialize_boxes(made.boxes, entry.recipe.value(), exec_space, slot.device.data);
  for_each_box(made.boxes, slot.device.data, entry.dtype,
               [&](const Box& box, const std::byte* values) {
                 slot.digest->add(values, entry.dtype, entry.sizes, box);
               });
  slot.digest->end();
  made.digest = 0;
  if (!wants_values_) return;
  made.values = host_buffer(slot);
  queue_gpu_copy(exec_space, slot.host.data, slot.device.data, schedule_.bytes_in(made.slab));
}

void SlabMaker::ask(const Slab& slab) {
  Slot& slot = slots_[(taken_ + asked_.size()) % slots_.size()];
  const Task& task = schedule_.tasks()[slab.task];
  const Entry& entry = contents_.entries[task.entry];
  const Plan& plan = entry.recipe.value().plan();
  plan.require_usable("write", device_);
  const std::optional<Slab> last = std::exchange(last_asked_, slab);
  MadeSlab& made = asked_.emplace_back(MadeSlab{slab, task.slabs.slab(slab.index)});
  if (device_.is_gpu() && !plan.traits().needs_host) return make_on_gpu(made, entry, slot);
  const bool has_input =
      !device_.is_gpu() && last && last->task == task.previous && last->index == slab.index;
  if (has_input) std::swap(slot.host, input_);
  made.values = host_buffer(slot);
  materialize_boxes(made.boxes, *entry.recipe, {}, slot.host.data, has_input ? task.input : nullptr,
                    input_.data);
}

MadeSlab SlabMaker::take() {
  const Slot& slot = slots_[taken_++ % slots_.size()];
  MadeSlab made = std::move(asked_.front());
  asked_.pop_front();
  if (made.digest) {
    fence(slot.queue.exec_space());
    made.digest = slot.digest->total();
  }
  return made;
}

}  // namespace kindling::detail
