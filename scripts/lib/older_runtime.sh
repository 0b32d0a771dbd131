# shellcheck shell=bash disable=SC2154
# Makes libraries of Debian sid load with an older system's libc and libstdc++, in any process:
# our programs, and a Python that we did not link.

# too_new LIBRARY: the symbol versions that it asks for and this system lacks.
too_new() {
  ldd "$1" 2>&1 | sed -nE "s/.*version \`([^']+)' not found.*/\1/p" | sort -u
}

# ask_for_older LIBRARY VERSION: overwrites that entry of .gnu.version_r with one that the same
# dependency has, since patchelf can clear a symbol's version but not remove the entry.
ask_for_older() {
  local section entry older field
  read -r section entry older < <(readelf --version-info --wide "$1" | awk -v version="$2" -v lacking="$3" '
    /^Version needs section/ { needs = 1 }
    !needs { next }
    $1 == "Addr:" { section = $4 }
    $4 == "File:" { if (entry) exit; older = "" }
    $2 == "Name:" && $3 == version { entry = $1 }
    $2 == "Name:" && !index(" " lacking " ", " " $3 " ") { older = $1 }
    END { print section, entry, older }' | tr -d :)
  [[ -n $older ]] || return 0
  for field in 0 8; do # the hash and the name
    dd if="$1" of="$1" bs=1 count=4 skip=$((section + older + field)) seek=$((section + entry + field)) \
      conv=notrunc status=none
  done
}

# fit_to_runtime FOLDER: its libraries take what the system lacks from older_runtime.cpp.
fit_to_runtime() {
  local library versions version symbol faults shim=libkindling_older_runtime.so
  while read -r library; do
    versions=$(too_new "$library" | xargs)
    [[ -n $versions ]] || continue
    need_packages patchelf
    [[ -e $1/$shim ]] ||
      "${CXX:-c++}" -O2 -shared -fPIC "-Wl,-soname,$shim" "$root/scripts/lib/older_runtime.cpp" -o "$1/$shim"
    for version in $versions; do
      for symbol in $(nm --dynamic --undefined-only "$library" | sed -n "s/.* \(.*\)@$version\$/\1/p"); do
        patchelf --clear-symbol-version "$symbol" "$library"
      done
      ask_for_older "$library" "$version" "$versions"
    done
    patchelf --add-needed "$shim" "$library"
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --set-rpath '$ORIGIN' "$library"
    faults=$(ldd -r "$library" 2>&1 | grep -E 'undefined symbol|version .* not found' || true)
    [[ -z $faults ]] || give_up "Debian sid's ${library##*/} now needs more than this system has:"$'\n'"$faults"
  done < <(find "$1" -maxdepth 1 -type f -name '*.so.*' | sort)
}
