// What Kindling throws.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kindling {

/// Every failure. The message names the function, what was expected and what arrived.
class Error : public std::runtime_error {
 public:
  /// `file_in_the_way` is bad input that `force` would overcome. `system` is a SystemError.
  enum class Kind : std::uint8_t { bad_input, file_in_the_way, system };

  using std::runtime_error::runtime_error;
  /// Its message is "SUBJECT: CAUSE".
  Error(std::string_view subject, std::string_view cause, Kind kind = Kind::bad_input)
      : std::runtime_error(subject.empty() ? std::string(cause)
                                           : std::string(subject).append(": ").append(cause)),
        subject_size_(subject.size()),
        kind_(kind) {}

  /// What went wrong, for a caller that treats some failures differently.
  Kind kind() const { return kind_; }
  /// The function, file or key that the message starts with. It may be empty.
  std::string_view subject() const { return {what(), subject_size_}; }
  /// The rest of the message.
  std::string_view cause() const { return what() + (subject_size_ == 0 ? 0 : subject_size_ + 2); }

 private:
  std::size_t subject_size_ = 0;
  Kind kind_ = Kind::bad_input;
};

/// A failure of the machine (memory, disk, MPI) rather than of the arguments.
class SystemError : public Error {
 public:
  explicit SystemError(std::string_view message) : SystemError({}, message) {}
  SystemError(std::string_view subject, std::string_view cause)
      : Error(subject, cause, Kind::system) {}
};

}  // namespace kindling
