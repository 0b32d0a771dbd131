// Telling a GPU's compiler what to do with the loop that follows. The host's decides for itself.

#pragma once

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KINDLING_UNROLLED _Pragma("unroll")
#define KINDLING_NOT_UNROLLED _Pragma("unroll 1")
#else
#define KINDLING_UNROLLED
#define KINDLING_NOT_UNROLLED
#endif
