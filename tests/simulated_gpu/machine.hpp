// What a translated kernel sees of the simulated device. Kernels are compiled while a test runs, so
// this includes nothing.

#pragma once

namespace simulated {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

/// No processor maps an address with one of these bits, so the host faults if it follows one.
inline constexpr u64 device_bit = u64{1} << 62;
/// Marks a generic address of a thread's local or a block's shared memory.
inline constexpr u64 on_chip_bit = u64{1} << 61;

inline constexpr u32 warp_size = 32;
inline constexpr u32 static_shared_bytes = 64 << 10;
inline constexpr u32 dynamic_shared_bytes = 227 << 10;

struct Triple {
  u32 x, y, z;
};

/// The thread that runs now, by PTX's names. Only one ever does.
struct Thread {
  Triple tid, ntid, ctaid, nctaid;
  u32 laneid;
};
extern Thread now;
extern char shared_memory[static_shared_bytes + dynamic_shared_bytes];

/// The addresses of an allocation.
struct Span {
  u64 begin, end;
};
/// The one last touched, which spares most accesses a search.
extern Span recent;

/// Ends the process with a message that names the kernel.
[[noreturn]] void fault(const char* what);

/// Where the bytes at a device's address really are. Faults unless one allocation holds them all.
char* reach(u64 address, u64 bytes);

/// The address of a variable of the running kernel's module, which is made on first use.
u64 variable(const char* name, u64 bytes, const void* initial);

/// Waits for the block's threads, and gives how many of them voted yes.
u32 meet_block(bool vote);
/// Waits for these lanes of the warp, and gives the value that each brought.
const u32* meet_lanes(u32 mask, u32 value);
/// The lanes of the warp that arrive at this place in the code together.
u32 lanes_at(u32 site);

/// What each translated kernel exports, as `translated`.
struct Translated {
  void (*run)(char** arguments);
  const u32* argument_bytes;  ///< Ends with 0.
  bool threads_meet;
};

}  // namespace simulated
