// What a Sampler and a KeyedPool put into an application's kernel. scripts/dev/check_device_code.py
// compiles it under several flags, none of which may change which instructions it has.

#include <kindling/random/detail/draws.hpp>

namespace exact = kindling::detail::exact;

extern "C" __attribute__((global)) void draw(kindling::detail::Draws draws, float* singles,
                                             double* doubles, const std::uint64_t* words) {
  const unsigned i = __builtin_amdgcn_workitem_id_x();
  singles[2 * i] = exact::float_at(draws, words[i]);
  singles[2 * i + 1] = exact::between(singles[i + 500], singles[i + 600], singles[i + 700]);
  doubles[3 * i] = exact::double_at(draws, words[i]);
  const auto pair = exact::normal_pair(words[i], words[i + 1]);
  doubles[3 * i + 1] = exact::scaled(pair.first, doubles[i + 500], doubles[i + 600]);
  doubles[3 * i + 2] = exact::between(pair.second, doubles[i + 700], doubles[i + 800]);
}
