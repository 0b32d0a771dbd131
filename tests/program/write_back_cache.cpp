// A FUSE file system that shows a folder through the kernel's write-back cache. Two mounts of one
// folder behave as two hosts of DAOS, or of NFS without locks: each writes back whole pages.
// Usage: write_back_cache FOLDER MOUNT_POINT

#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <fcntl.h>
#include <fuse.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace {

int result_of(long status) { return status < 0 ? -errno : static_cast<int>(status); }
const char* relative(const char* path) { return path[1] == '\0' ? "." : path + 1; }
int descriptor_of(const fuse_file_info* file) { return static_cast<int>(file->fh); }

// The kernel reads the rest of a page that is written in part, so every file must be readable.
int open_file(const char* path, mode_t mode, fuse_file_info* file) {
  const int flags = file->flags & (O_CREAT | O_EXCL | O_TRUNC);
  const int descriptor = open(relative(path), flags | O_RDWR, mode);
  file->fh = descriptor;
  return descriptor < 0 ? -errno : 0;
}

void add_name_operations(fuse_operations& all) {
  all.getattr = [](const char* path, struct stat* status, fuse_file_info* file) {
    return result_of(file != nullptr ? fstat(descriptor_of(file), status)
                                     : lstat(relative(path), status));
  };
  all.readdir = [](const char* /*path*/, void* list, fuse_fill_dir_t add, off_t, fuse_file_info*,
                   fuse_readdir_flags) {
    DIR* folder = opendir(".");
    while (const dirent* entry = readdir(folder)) add(list, entry->d_name, nullptr, 0, {});
    return closedir(folder);
  };
  all.unlink = [](const char* path) { return result_of(unlink(relative(path))); };
  all.rename = [](const char* from, const char* to, unsigned) {
    return result_of(rename(relative(from), relative(to)));
  };
  all.utimens = [](const char*, const timespec*, fuse_file_info*) { return 0; };
}

void add_file_operations(fuse_operations& all) {
  all.create = open_file;
  all.open = [](const char* path, fuse_file_info* file) { return open_file(path, 0, file); };
  all.release = [](const char*, fuse_file_info* file) { return close(descriptor_of(file)); };
  all.read = [](const char*, char* data, size_t bytes, off_t offset, fuse_file_info* file) {
    return result_of(pread(descriptor_of(file), data, bytes, offset));
  };
  all.write = [](const char*, const char* data, size_t bytes, off_t offset, fuse_file_info* file) {
    return result_of(pwrite(descriptor_of(file), data, bytes, offset));
  };
  all.truncate = [](const char* path, off_t bytes, fuse_file_info* file) {
    return result_of(file != nullptr ? ftruncate(descriptor_of(file), bytes)
                                     : truncate(relative(path), bytes));
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  fuse_operations all{};
  all.init = [](fuse_conn_info* connection, fuse_config* config) -> void* {
    if (chdir(static_cast<const char*>(fuse_get_context()->private_data)) != 0) std::abort();
    connection->want |= FUSE_CAP_WRITEBACK_CACHE;
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    config->use_ino = config->hard_remove = config->nullpath_ok = 1;
    return nullptr;
  };
  add_name_operations(all);
  add_file_operations(all);
  char in_foreground[] = "-f";
  char* arguments[] = {argv[0], in_foreground, argv[2], nullptr};
  return fuse_main(3, arguments, &all, argv[1]);
}
