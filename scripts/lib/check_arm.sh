# shellcheck shell=bash disable=SC2154
# For scripts/check-slow: the library built for AArch64 with a cluster's own flags, and run under qemu.

# Debian's arm64 packages, unpacked as scripts/setup unpacks this machine's. Prints the toolchain
# file. It redefines functions, so call it in a subshell.
arm_toolchain() {
  # shellcheck source=scripts/lib/private_apt.sh
  source "$root/scripts/lib/private_apt.sh"
  # shellcheck source=scripts/lib/fallback_toolchain.sh
  source "$root/scripts/lib/fallback_toolchain.sh"
  local deps=$deps/arm64
  mkdir -p "$deps"
  local -x APT_CONFIG=$deps/apt.conf
  echo 'APT::Architecture "arm64"; APT::Architectures { "arm64"; };' >"$APT_CONFIG"
  # shellcheck disable=SC2317 # the sourced functions call these
  {
    multiarch() { echo aarch64-linux-gnu; }
    # These programs run on a libc of their own, which is new enough.
    fit_to_runtime() { :; }
    make_runtime() { unpack trixie "$1" libc6 libstdc++6 libgomp1 libgcc-s1; }
    make_libraries() {
      unpack "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$1" libgtest-dev libssl-dev nlohmann-json3-dev
      unpack trixie "$1" libssl3t64 libzstd1 zlib1g
    }
    make_oldest_highway() { unpack bookworm "$1" libhwy-dev libhwy1; }
    make_newer_highway() { unpack trixie "$1" libhwy-dev libhwy1t64; }
  }
  for name in kokkos kernels runtime libraries oldest_highway newer_highway; do once "$name"; done
  local lib=$deps/runtime/usr/lib/aarch64-linux-gnu
  cat >"$deps/toolchain.cmake" <<EOF
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
list(APPEND CMAKE_PREFIX_PATH "$deps/kokkos/usr" "$deps/kernels" "$deps/libraries/usr")
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES "$deps/libraries/usr/include/aarch64-linux-gnu")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  [["-Wl,--dynamic-linker=$lib/ld-linux-aarch64.so.1,-rpath,$lib" -Wl,--disable-new-dtags,--allow-shlib-undefined]])
EOF
  echo "$deps/toolchain.cmake"
}

# arm_bits NAME HIGHWAY PROCESSOR FLAGS
arm_bits() {
  local folder=$slow/arm-$1 highway=$deps/arm64/$2_highway/usr tables=(values values_1_1 values_1_2) table
  say "AArch64, $1: flags '$4', the $2 Highway, qemu's $3"
  cmake -S "$root" -B "$folder" -G Ninja --toolchain "$arm" --log-level=WARNING "-DCMAKE_CXX_FLAGS=$4" \
    "-Dhwy_ROOT=$highway" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DKINDLING_WARNINGS_AS_ERRORS=ON \
    -DKINDLING_ENABLE_IO=OFF -DKINDLING_HAS_KOKKOS_SPARSE=OFF
  cmake --build "$folder" --parallel "$(nproc)" --target library_tests "${tables[@]/#/released_}"
  qemu-aarch64 -cpu "$3" "$folder/tests/library_tests" --gtest_filter='SameBits.*Pinned*:*FloatMode*' \
    "--gtest_output=json:$folder/tests.json"
  grep -q '"simd": "neon"' "$folder/tests.json" || die "it did not choose NEON"
  for table in "${tables[@]}"; do
    qemu-aarch64 -cpu "$3" "$folder/tests/released_$table" | diff - "$root/tests/released/data/$table.txt"
  done
}

check_arm() {
  need_packages g++-aarch64-linux-gnu qemu-user
  local arm grace=-mcpu=neoverse-v2
  arm=$(arm_toolchain)
  # GCC before 12.3 knows Grace's core by its code name.
  aarch64-linux-gnu-g++ "$grace" -fsyntax-only -xc /dev/null 2>/dev/null || grace=-mcpu=demeter
  arm_bits plain oldest neoverse-n1 ""
  arm_bits grace oldest max "$grace"
  arm_bits a64fx newer a64fx -mcpu=a64fx
}
