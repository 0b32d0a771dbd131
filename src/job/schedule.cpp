// Numbers a job's slabs, tensor after tensor.

#include "job/schedule.hpp"

#include <algorithm>
#include <map>

#include "core/shape.hpp"
#include "core/text.hpp"

namespace kindling::detail {

void Schedule::add(std::size_t entry, const Shape& sizes, DType dtype, const Slabs& slabs) {
  const std::int64_t bytes = product(sizes) * element_size(dtype);
  if (bytes == 0) return;
  tasks_.push_back(
      {entry, element_size(dtype), bytes, slabs, slab_count_, bytes_, element_size(dtype)});
  if (__builtin_add_overflow(bytes_, bytes, &bytes_))
    throw Error("the tensors come to more than 2^63 bytes");
  slab_count_ += slabs.count();
}

void Schedule::find_chains(const Contents& contents) {
  const auto recipe_of = [&](std::size_t task) -> const Recipe& {
    return contents.entries[tasks_[task].entry].recipe.value();
  };
  std::vector<std::size_t> users;
  for (std::size_t t = 0; t < tasks_.size(); ++t) {
    const Plan& plan = recipe_of(t).plan();
    // A source that keeps memory between slabs is left out, since two of those would both hold
    // theirs at once.
    if (plan.recipes > 1 && plan.traits().repeats && plan.traits().kept_bytes == 0)
      users.push_back(t);
  }
  if (users.empty()) return;
  // Recipes are matched by their JSON, since those that were read from a file do not share their
  // inputs.
  const auto key_of = [&](const Recipe& recipe, std::size_t task) {
    return concat(recipe.to_json(), contents.entries[tasks_[task].entry].origin);
  };
  std::map<std::string, std::size_t> unfollowed;
  for (std::size_t t = 0; t < tasks_.size(); ++t) unfollowed.emplace(key_of(recipe_of(t), t), t);

  // The costliest inputs are the most worth keeping, and a longer chain comes before its branches.
  const auto cost = [](const Recipe& recipe) { return recipe.plan().recipes; };
  std::ranges::sort(users, {}, [&](std::size_t t) { return std::pair(-cost(recipe_of(t)), t); });
  for (const std::size_t t : users) {
    std::vector<const Recipe*> inputs;
    for (std::size_t p = 0; p < Arguments::most; ++p) {
      const auto* input = recipe_of(t).plan().arguments.find<Recipe>(p);
      if (input != nullptr && input->sizes() == recipe_of(t).sizes()) inputs.push_back(input);
    }
    std::ranges::sort(inputs, std::greater(), [&](const Recipe* each) { return cost(*each); });
    for (const Recipe* input : inputs) {
      const auto found = unfollowed.find(key_of(*input, t));
      if (found == unfollowed.end() || tasks_[found->second].slabs != tasks_[t].slabs) continue;
      tasks_[t].previous = found->second;
      tasks_[t].input = input;
      tasks_[found->second].next = t;
      unfollowed.erase(found);
      break;
    }
  }
  place_chains();
}

void Schedule::place_chains() {
  std::int64_t start = 0;
  for (std::size_t head = 0; head < tasks_.size(); ++head) {
    if (tasks_[head].previous) continue;
    std::int64_t element_bytes = 0;
    for (std::optional t = head; t; t = tasks_[*t].next) element_bytes += tasks_[*t].element_bytes;
    for (std::optional t = head; t; t = tasks_[*t].next) {
      tasks_[*t].first_byte = start;
      tasks_[*t].chain_element_bytes = element_bytes;
    }
    start += tasks_[head].chain_bytes();
  }
}

bool Schedule::has_chains() const {
  return std::ranges::any_of(tasks_, [](const Task& task) { return task.next.has_value(); });
}

std::int64_t Schedule::largest_slab_bytes() const {
  std::int64_t largest = 0;
  for (const Task& task : tasks_)
    largest = std::max(largest, task.slabs.most_elements() * task.element_bytes);
  return largest;
}

std::int64_t Schedule::bytes_in(const Slab& slab) const {
  return tasks_[slab.task].slabs.elements_in(slab.index) * tasks_[slab.task].element_bytes;
}

Schedule schedule_of(const Contents& contents, const Geometry& geometry) {
  Schedule schedule;
  for (std::size_t e = 0; e < contents.entries.size(); ++e) {
    const Entry& entry = contents.entries[e];
    if (!entry.recipe || entry.bytes() == 0 || geometry.storage_of(entry).as_fill_value) continue;
    schedule.add(e, entry.sizes, entry.dtype, geometry.slabs_of(entry));
  }
  schedule.find_chains(contents);
  return schedule;
}

}  // namespace kindling::detail
