// Makes slabs in a ring of buffers.

#include "job/slab_maker.hpp"

#include <utility>

#include "backend/memory.hpp"
#include "job/digest.hpp"

namespace kindling::detail {

void materialize_boxes(const std::vector<Box>& boxes, const Entry& entry, ExecSpace exec_space,
                       std::byte* buffer, const Recipe* input, std::byte* of_input) {
  const Plan& plan = entry.recipe.value().plan();
  for_each_box(boxes, buffer, entry.dtype, [&](const Box& in_dataset, std::byte* values) {
    const Box box = entry.in_tensor(in_dataset);
    const Memory memory{values, entry.dtype, box.extent, row_major_strides(box.extent)};
    if (input == nullptr) return materialize_as_stored(exec_space, memory, plan, box);
    const ReadyInput made{
        &input->plan(), box.offset, {of_input, input->dtype(), memory.sizes, memory.strides}};
    materialize_as_stored(exec_space, memory, plan, box, &made);
    of_input += product(box.extent) * element_size(input->dtype());
  });
}

std::uint64_t digest_boxes(const std::vector<Box>& boxes, const Entry& entry,
                           const std::byte* values) {
  std::uint64_t digest = 0;
  for_each_box(boxes, values, entry.dtype, [&](const Box& box, const std::byte* of_box) {
    digest += digest_box(of_box, entry.dtype, entry.tensor_sizes(), entry.in_tensor(box));
  });
  return digest;
}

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
  if (!slot.digest) slot.digest.emplace(exec_space);
  slot.digest->begin();
  std::vector<Box> stored = made.boxes;
  if (!wants_values_) {
    std::erase_if(stored, [&](const Box& box) {
      return slot.digest->add_unstored(entry.recipe.value().plan(), entry.in_tensor(box));
    });
  }
  if (!stored.empty() && slot.device.data == nullptr) {
    slot.device = allocate("slab", schedule_.largest_slab_bytes(), {device_});
    wait_until_usable(slot.device);
  }
  materialize_boxes(stored, entry, exec_space, slot.device.data);
  for_each_box(stored, slot.device.data, entry.dtype, [&](const Box& box, const std::byte* values) {
    slot.digest->add(values, entry.dtype, entry.tensor_sizes(), entry.in_tensor(box));
  });
  slot.digest->end();
  made.digest = 0;
  if (!wants_values_) return;
  made.values = host_buffer(slot);
  queue_gpu_copy(exec_space, slot.host.data, slot.device.data, schedule_.bytes_in(made.slab));
}

bool SlabMaker::can_make_in_place(const Slab& slab) const {
  return !device_.is_gpu() && !schedule_.tasks()[slab.task].next;
}

void SlabMaker::ask(const Slab& slab, std::byte* place) {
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
  if (place == nullptr) place = host_buffer(slot);
  made.values = place;
  materialize_boxes(made.boxes, entry, {}, place, has_input ? task.input : nullptr, input_.data);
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
