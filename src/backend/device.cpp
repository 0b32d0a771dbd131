// Reads and checks the names of devices.

#include <algorithm>
#include <atomic>
#include <kindling/backend/device.hpp>

#include "backend/gpu.hpp"
#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace kindling {
namespace {

constexpr std::string_view type_names[] = {"cpu", "cuda", "hip", "meta"};

std::string_view name(DeviceType type) { return type_names[static_cast<int>(type)]; }

[[noreturn]] void refuse(std::string_view text) {
  const auto gpu = detail::built_gpu();
  detail::fail("device", "this build has cpu, ", gpu ? detail::concat(name(*gpu), ", ") : "",
               "meta; got ", detail::in_quotes(text));
}

DeviceType parse_type(std::string_view text) {
  const std::string plain = detail::plain_name(text.substr(0, text.find(':')));
  const auto* found = std::find(std::begin(type_names), std::end(type_names), plain);
  if (found == std::end(type_names)) refuse(text);
  return static_cast<DeviceType>(found - type_names);
}

std::atomic<Device> default_device{Device()};

}  // namespace

Device::Device(DeviceType type) : type_(type) {
  if (is_gpu() && detail::built_gpu() != type) refuse(name(type));
}

Device::Device(std::string_view text) : Device(parse_type(text)) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return;
  if (is_gpu()) detail::require_kokkos("device");
  const int expected = is_gpu() ? detail::active_gpu().value_or(0) : 0;
  if (detail::parse_number<int>(detail::trimmed(text.substr(colon + 1))) != expected) {
    detail::fail("device", "this process runs on ", name(type_), ':', expected, ", got ",
                 detail::in_quotes(text));
  }
}

std::string Device::str() const {
  const auto index = is_gpu() ? detail::active_gpu() : std::nullopt;
  return index ? detail::concat(name(type_), ':', *index) : std::string(name(type_));
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

std::vector<Device> available_devices() {
  std::vector<Device> devices(1);
  if (const auto gpu = detail::built_gpu()) devices.emplace_back(*gpu);
  return devices;
}

Device get_default_device() { return default_device; }
void set_default_device(Device device) { default_device = device; }

}  // namespace kindling
