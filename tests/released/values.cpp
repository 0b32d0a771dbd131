// Prints a line of hashes for every factory, dtype and repeatable engine of release 1.0.0.
// data/values.txt is what that release printed.

#include "cases.hpp"

int main(int argc, char** argv) {
  using namespace released;
  return print_table(argc, argv, [] {
    for (const Case& each : cases_of_1_0()) {
      for (const kd::DType dtype : kd::all_dtypes) {
        print_line(each, kd::Engine::xorshift64, dtype);
        if (each.random) print_line(each, kd::Engine::mt19937, dtype);
      }
    }
  });
}
