// Where tensors live.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace kindling {

/// meta has shapes and no data.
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
  Device(const Device&) = default;
  /// Not to a temporary: `x.device() = "cuda"` would move nothing.
  Device& operator=(const Device&) & = default;

  /// Its kind.
  DeviceType type() const { return type_; }
  /// Whether it is the host.
  bool is_cpu() const { return type_ == DeviceType::cpu; }
  /// Whether it holds no data.
  bool is_meta() const { return type_ == DeviceType::meta; }
  /// Whether it is cuda or hip.
  bool is_gpu() const { return !is_cpu() && !is_meta(); }
  /// Its name, with a GPU's number once Kokkos runs.
  std::string str() const;

  bool operator==(const Device&) const = default;

 private:
  DeviceType type_ = DeviceType::cpu;
};

/// Prints str().
std::ostream& operator<<(std::ostream& out, Device device);

/// The devices of this build that hold data: "cpu", then the GPU if there is one.
std::vector<Device> available_devices();

/// Where a factory puts a tensor unless it is told: at first, cpu.
Device get_default_device();
/// For all threads.
void set_default_device(Device device);

}  // namespace kindling
