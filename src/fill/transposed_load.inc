// Loading a strip of a matrix by columns. Included once a target, inside that target's namespace.

/// A vector whose 128-bit blocks lie `step` elements apart.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const T* from, std::int64_t step) {
  constexpr std::int64_t blocks = hn::MaxLanes(Tag()) * sizeof(T) / 16;
  if constexpr (blocks == 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, from + blocks / 2 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Transposes a vector's worth of rows by a block's worth of columns. Interleaving works within
/// 128-bit blocks, so each block is loaded from the rows that will end up in it.
template <class Tag, class T>
HWY_INLINE void load_transposed(Tag tag, const T* from, std::int64_t pitch, hn::Vec<Tag>* lines) {
  constexpr int side = 16 / sizeof(T);
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) lines[i] = load_blocks(tag, from + i * pitch, side * pitch);
#pragma GCC unroll 4
  for (int done = 1; done < side; done *= 2) {
    hn::Vec<Tag> shuffled[side];
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + side / 2]);
      shuffled[2 * i + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + side / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) lines[i] = shuffled[i];
  }
}
