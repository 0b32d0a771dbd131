// The device code of one object file.

#pragma once

#include <map>
#include <string>
#include <string_view>

#include "machine.hpp"

namespace simulated {

class Module {
 public:
  /// From what nvcc registers, which must not be compressed.
  explicit Module(const void* fat_binary);

  /// Compiled for the host on its first use in a build folder.
  const Translated& kernel(const std::string& name);
  u64 variable(const std::string& name, u64 bytes, const void* initial);

 private:
  std::string_view image_;
  std::map<std::string, const Translated*> kernels_;
  std::map<std::string, u64> variables_;
};

/// While one lives, faults name this kernel, and variables are those of its module.
class RunningKernel {
 public:
  RunningKernel(Module& module, const char* name);
  RunningKernel(const RunningKernel&) = delete;
  RunningKernel& operator=(const RunningKernel&) = delete;
  ~RunningKernel();
};

}  // namespace simulated
