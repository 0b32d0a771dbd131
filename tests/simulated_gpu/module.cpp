// Finds a module's PTX, and has its kernels translated, compiled and loaded.

#include "module.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "memory.hpp"
#include "paths.hpp"

namespace simulated {
namespace {

Module* running_module = nullptr;
const char* running_name = nullptr;

struct FatBinaryHeader {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 body_bytes;
};

std::string_view ptx_in(std::string_view image) {
  const auto start = image.find(".version ");
  if (start == std::string_view::npos) fault("a module without readable PTX");
  return image.substr(start, image.find('\0', start) - start);
}

std::string name_for(std::string_view text) {
  return std::to_string(std::hash<std::string_view>()(text));
}

/// Several ranks may do this at once.
void save(std::string_view text, const std::string& path) {
  const std::string own = path + std::to_string(getpid());
  std::ofstream(own) << text;
  std::filesystem::rename(own, path);
}

void execute(std::vector<const char*> command) {
  command.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, command[0], nullptr, nullptr, const_cast<char**>(command.data()),
                  environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    fault("a kernel that could not be compiled");
  }
}

}  // namespace

Module::Module(const void* fat_binary) {
  const auto* header = static_cast<const FatBinaryHeader*>(fat_binary);
  image_ = {static_cast<const char*>(fat_binary), header->header_bytes + header->body_bytes};
}

const Translated& Module::kernel(const std::string& name) {
  const Translated*& kernel = kernels_[name];
  if (kernel != nullptr) return *kernel;
  const std::string_view ptx = ptx_in(image_);
  const std::string stem = std::string(paths::cache) + '/' + name_for(ptx);
  const std::string library = stem + '-' + name_for(name) + ".so";
  if (!std::filesystem::exists(library)) {
    const std::string file = stem + ".ptx";
    if (!std::filesystem::exists(file)) save(ptx, file);
    execute({paths::python, "-B", paths::builder, paths::compiler, file.c_str(), name.c_str(),
             library.c_str()});
  }
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) fault(dlerror());
  kernel = static_cast<const Translated*>(dlsym(handle, "translated"));
  return *kernel;
}

u64 Module::variable(const std::string& name, u64 bytes, const void* initial) {
  u64& address = variables_[name];
  if (address != 0) return address;
  address = reinterpret_cast<u64>(allocate(bytes, Place::device));
  if (initial != nullptr) std::memcpy(reach(address, bytes), initial, bytes);
  return address;
}

RunningKernel::RunningKernel(Module& module, const char* name) {
  running_module = &module;
  running_name = name;
}

RunningKernel::~RunningKernel() { running_name = nullptr; }

u64 variable(const char* name, u64 bytes, const void* initial) {
  return running_module->variable(name, bytes, initial);
}

void fault(const char* what) {
  std::fprintf(stderr, "simulated GPU: %s, in %s\n", what,
               running_name != nullptr ? running_name : "a call from the host");
  std::abort();
}

}  // namespace simulated
