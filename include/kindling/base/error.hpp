// What Kindling throws.

#pragma once

#include <stdexcept>

namespace kindling {

/// Every failure. The message names the function, what was expected and what arrived.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A failure of the machine (memory, disk, MPI) rather than of the arguments.
class SystemError : public Error {
 public:
  using Error::Error;
};

}  // namespace kindling
