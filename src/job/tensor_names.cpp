// Checks names, alone and against each other.

#include "job/tensor_names.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kindling::detail {

std::string checked_name(std::string_view name) {
  constexpr std::size_t longest_name = 1024;
  constexpr std::int64_t most_levels = 32;
  const std::string path(name.substr(std::min(name.find_first_not_of('/'), name.size())));
  const std::string wrapped = '/' + path + '/';
  const auto has = [&](std::string_view part) { return wrapped.find(part) != std::string::npos; };
  const bool has_control =
      std::any_of(path.begin(), path.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; });
  if (has("//") || has("/./") || has("/../") || has_control) {
    throw Error(concat("the name ", in_quotes(name),
                       " has a control character, or a part that is empty, '.' or '..'"));
  }
  if (path.size() > longest_name || std::count(path.begin(), path.end(), '/') >= most_levels) {
    throw Error(concat("the name ", in_quotes(name), " has more than ", longest_name, " bytes or ",
                       most_levels, " levels"));
  }
  return path;
}

void NameRegister::add(const std::string& name) {
  const auto clash = [&](const std::string& other) {
    if (other == name) throw Error(concat("two tensors are named ", in_quotes(name)));
    throw Error(concat("the names ", in_quotes(other), " and ", in_quotes(name),
                       " clash: a tensor cannot also be a group"));
  };
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const auto group = user_of_.try_emplace(name.substr(0, slash), name).first;
    if (group->first == group->second) clash(group->second);
  }
  if (const auto [place, is_new] = user_of_.try_emplace(name, name); !is_new) clash(place->second);
}

}  // namespace kindling::detail
