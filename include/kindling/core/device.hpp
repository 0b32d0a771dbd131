#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace kindling {

enum class DeviceType : std::uint8_t { cpu, cuda, hip, meta };

/// Where a tensor lives: "cpu", "cuda[:n]", "hip[:n]" or "meta". A process uses one GPU, the one
/// that Kokkos runs on, so naming another, or a kind that the build lacks, throws.
class Device {
 public:
  Device() = default;
  Device(DeviceType type);
  Device(std::string_view text);
  Device(const char* text) : Device(std::string_view(text)) {}
  Device(const std::string& text) : Device(std::string_view(text)) {}

  DeviceType type() const { return type_; }
  bool is_cpu() const { return type_ == DeviceType::cpu; }
  bool is_meta() const { return type_ == DeviceType::meta; }
  bool is_gpu() const { return !is_cpu() && !is_meta(); }
  std::string str() const;

  bool operator==(const Device&) const = default;

 private:
  DeviceType type_ = DeviceType::cpu;
};

std::ostream& operator<<(std::ostream& stream, Device device);

/// The devices of this build that hold data: "cpu", then the GPU if there is one.
std::vector<Device> available_devices();

Device get_default_device();
void set_default_device(Device device);

}  // namespace kindling
