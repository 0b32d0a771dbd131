// What Debian sid's Kokkos calls, and a libc before 2.38 or a libstdc++ before 13 lacks.

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <vector>

long c23_strtol(const char* text, char** end, int base) __asm__("__isoc23_strtol");
void initialise_streams() __asm__("_ZSt21ios_base_library_initv");
void replace_overlapping(void* string, char* place, std::size_t old_length, const char* source, std::size_t new_length, std::size_t tail_length) __asm__(
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");

// C23 adds only the prefix "0b", which Kokkos does not read.
long c23_strtol(const char* text, char** end, int base) { return std::strtol(text, end, base); }

// Nothing calls it. A newer libstdc++ makes std::cout and std::cerr by itself, and its users name
// this to demand that; here <iostream> makes them, before any library that needs this one starts.
void initialise_streams() {}

// std::string::replace, where the new text is part of the string itself.
void replace_overlapping(void* /*string*/, char* place, std::size_t old_length, const char* source,
                         std::size_t new_length, std::size_t tail_length) {
  const std::vector<char> text(source, source + new_length);
  std::memmove(place + new_length, place + old_length, tail_length);
  std::copy(text.begin(), text.end(), place);
}
