// Where the tools that translate a kernel are, and where its translations go. CMake defines them.

#pragma once

namespace simulated::paths {

extern const char* const python;
extern const char* const compiler;
extern const char* const builder;
extern const char* const cache;

}  // namespace simulated::paths
