// Runs a launch one block at a time. Threads that wait for each other are fibers.

#include "grid.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdint>
#include <span>

namespace simulated {
namespace {

enum class State : std::uint8_t { runnable, at_lanes, at_site, at_block, ended };

struct Fiber {
  ucontext_t context;
  State state;
  u32 meeting;  ///< A mask of lanes, or a site.
  u32 value;    ///< What it brings, and afterwards what it learns.
  std::array<u32, warp_size> from_lanes;
  alignas(16) std::array<char, 64 << 10> stack;
};

std::array<Fiber, 1024> all_fibers;
Fiber* running;
ucontext_t scheduler;
const Translated* launched;
char** launched_arguments;

u64 volume(Triple extent) { return u64{extent.x} * extent.y * extent.z; }

Triple unravel(u64 index, Triple extent) {
  return {u32(index % extent.x), u32(index / extent.x % extent.y),
          u32(index / extent.x / extent.y)};
}

void become(u32 thread) {
  now.tid = unravel(thread, now.ntid);
  now.laneid = thread % warp_size;
}

const Fiber& wait(State state, u32 meeting, u32 value) {
  Fiber& fiber = *running;
  fiber.state = state;
  fiber.meeting = meeting;
  fiber.value = value;
  swapcontext(&fiber.context, &scheduler);
  return fiber;
}

/// Lets go on the lanes that wait with `one`, unless they wait for a lane that is still to come.
bool release_lanes(std::span<Fiber> warp, const Fiber& one) {
  u32 arrived = 0;
  u32 alive = 0;
  std::array<u32, warp_size> values{};
  for (u32 lane = 0; lane < warp.size(); ++lane) {
    if (warp[lane].state != State::ended) alive |= 1U << lane;
    if (warp[lane].state != one.state || warp[lane].meeting != one.meeting) continue;
    arrived |= 1U << lane;
    values[lane] = warp[lane].value;
  }
  if (one.state == State::at_lanes && (one.meeting & alive & ~arrived) != 0) return false;
  for (u32 lane = 0; lane < warp.size(); ++lane) {
    if ((arrived >> lane & 1) == 0) continue;
    warp[lane].state = State::runnable;
    warp[lane].value = arrived;
    warp[lane].from_lanes = values;
  }
  return true;
}

bool release_warps(std::span<Fiber> block, State state) {
  bool any = false;
  for (std::size_t first = 0; first < block.size(); first += warp_size) {
    const auto warp = block.subspan(first, std::min<std::size_t>(warp_size, block.size() - first));
    for (const Fiber& fiber : warp) any |= fiber.state == state && release_lanes(warp, fiber);
  }
  return any;
}

/// False once every thread has ended.
bool release_block(std::span<Fiber> block) {
  u32 waiting = 0;
  u32 votes = 0;
  for (const Fiber& fiber : block) {
    if (fiber.state == State::ended) continue;
    if (fiber.state != State::at_block) fault("threads that wait for each other for ever");
    ++waiting;
    votes += fiber.value;
  }
  for (Fiber& fiber : block) {
    if (fiber.state == State::ended) continue;
    fiber.state = State::runnable;
    fiber.value = votes;
  }
  return waiting > 0;
}

void run_fiber() {
  launched->run(launched_arguments);
  running->state = State::ended;
}

void prepare(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
  fiber.context.uc_link = &scheduler;
  fiber.state = State::runnable;
  makecontext(&fiber.context, run_fiber, 0);
}

void run_as_fibers(std::span<Fiber> block) {
  std::ranges::for_each(block, prepare);
  do {
    for (u32 thread = 0; thread < block.size(); ++thread) {
      if (block[thread].state != State::runnable) continue;
      become(thread);
      running = &block[thread];
      swapcontext(&scheduler, &running->context);
    }
  } while (release_warps(block, State::at_lanes) || release_warps(block, State::at_site) ||
           release_block(block));
}

}  // namespace

Thread now;
alignas(256) char shared_memory[static_shared_bytes + dynamic_shared_bytes];

u32 meet_block(bool vote) { return wait(State::at_block, 0, vote ? 1 : 0).value; }
const u32* meet_lanes(u32 mask, u32 value) {
  return wait(State::at_lanes, mask, value).from_lanes.data();
}
u32 lanes_at(u32 site) { return wait(State::at_site, site, 0).value; }

void run_grid(const Translated& kernel, char** arguments, Triple grid, Triple block) {
  // A GPU knows nothing of the host's rounding mode.
  std::fenv_t host_mode;
  std::fegetenv(&host_mode);
  std::fesetenv(FE_DFL_ENV);
  launched = &kernel;
  launched_arguments = arguments;
  now.nctaid = grid;
  now.ntid = block;
  // Backwards, since no kernel may count on an order.
  for (u64 index = volume(grid); index-- > 0;) {
    now.ctaid = unravel(index, grid);
    if (kernel.threads_meet) {
      run_as_fibers(std::span(all_fibers).first(volume(block)));
      continue;
    }
    for (u32 thread = volume(block); thread-- > 0;) {
      become(thread);
      kernel.run(arguments);
    }
  }
  std::fesetenv(&host_mode);
}

}  // namespace simulated
