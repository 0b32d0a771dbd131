// Preloaded, to stand for a file system on which each sync takes 0.4 s.

#include <unistd.h>

extern "C" int fsync(int /*descriptor*/) { return usleep(400'000); }
