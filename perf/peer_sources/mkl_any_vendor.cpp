// Preloaded, this has oneMKL choose its kernels by instruction set on any maker's processor.
// The benchmark runs oneMKL with and without it, and keeps the faster.
extern "C" int mkl_serv_intel_cpu_true() { return 1; }
