// Counts calls, forks, and saves the state of the keyed engines.

#include "random/keyed_state.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace kindling::detail {

void KeyedCall::write_json(Json& json) const { json["key"] = key_text(key_); }

std::unique_ptr<RandomCall> KeyedState::next_call(const Distribution& /*distribution*/,
                                                  const TensorInfo& /*tensor*/) {
  return call_with_key(key_of_call(key_, calls_++));
}

std::unique_ptr<RandomCall> KeyedState::next_permutation_call(std::int64_t /*size*/) {
  return call_with_key(key_of_call(key_, calls_++));
}

std::unique_ptr<RandomCall> KeyedState::read_call(const Json& json) const {
  return call_with_key(parse_key(json.at("key").get<std::string>()));
}

// The released text ends in three numbers that only mt19937 uses.

std::string KeyedState::text() const {
  return concat(key_.first, ' ', key_.second, ' ', calls_, " 0 0 0");
}

void KeyedState::read_text(std::istream& words) {
  std::uint64_t unused = 0;
  words >> key_.first >> key_.second >> calls_ >> unused >> unused >> unused;
}

std::unique_ptr<EngineState> KeyedState::fork(FunctionRef<Key(Key)> descend) const {
  auto child = row().start(row(), seed());
  static_cast<KeyedState&>(*child).key_ = descend(key_);
  return child;
}

}  // namespace kindling::detail
