// The rules for the names of the tensors in a file.

#pragma once

#include <map>
#include <string>
#include <string_view>

namespace kindling::detail {

/// The name without leading slashes. Throws if a reader would take it for some other name.
std::string checked_name(std::string_view name);

/// Refuses a name that is taken, or that is both a tensor's and a group's.
class NameRegister {
 public:
  void add(const std::string& name);

 private:
  std::map<std::string, std::string> user_of_;  // from a path to the tensor at or below it
};

}  // namespace kindling::detail
