# shellcheck shell=bash disable=SC2154
# Unpacks packages of newer Debian suites under .deps/, leaving the system and its sources alone.

debian_mirror() {
  if [[ -n ${KINDLING_DEBIAN_MIRROR:-} ]]; then
    echo "$KINDLING_DEBIAN_MIRROR"
    return
  fi
  # A new system may have no package lists yet, which --no-release-info does without.
  # shellcheck disable=SC2016 # apt expands these fields
  apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk '$1 ~ /^(bookworm|trixie|forky|sid|stable|testing|unstable)$/ && !seen++ { print $2 }'
}

# private_apt SUITE TOOL ARGUMENT...: apt-get or apt-cache, seeing that suite only.
private_apt() {
  local state=$deps/apt/$1 tool=$2
  shift 2
  "$tool" -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none" \
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" \
    -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 \
    -o Acquire::Languages=none "$@"
}

declare -A refreshed_suites=()

refresh_suite() {
  local suite=$1 state=$deps/apt/$1 mirror
  [[ -z ${refreshed_suites[$suite]:-} ]] || return 0
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || give_up "found no Debian mirror in apt's sources; set KINDLING_DEBIAN_MIRROR"
  mkdir -p "$state"/{none,lists/partial,cache/archives/partial}
  : >"$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
    >"$state/sources.list"
  private_apt "$suite" apt-get -qq update --error-on=any >&2 ||
    give_up "could not read the package list of Debian $suite"
  refreshed_suites[$suite]=yes
}

# version_in SUITE PACKAGE: upstream's, without Debian's epoch and revision.
version_in() {
  private_apt "$1" apt-cache show --no-all-versions "$2" | sed -nE 's/^Version: ([0-9]+:)?([0-9.]+).*/\2/p'
}

# runtime_of SUITE DEV_PACKAGE PATTERN: the library package, whose name changes with its version.
runtime_of() {
  private_apt "$1" apt-cache depends "$2" |
    awk -v pattern="$3" '$1 == "Depends:" && $2 ~ pattern && !seen++ { print $2 }'
}

# unpack SUITE FOLDER PACKAGE...
unpack() {
  local suite=$1 folder=$2 downloads archive
  shift 2
  say "unpacking $* from Debian $suite"
  refresh_suite "$suite"
  downloads=$(mktemp -d "$deps/apt/downloads.XXXXXX")
  (cd "$downloads" && private_apt "$suite" apt-get -qq download "$@") ||
    give_up "could not download $* from Debian $suite"
  mkdir -p "$folder"
  for archive in "$downloads"/*.deb; do
    dpkg -x "$archive" "$folder"
    dpkg-deb -W "$archive" >>"$folder/versions.txt"
  done
  rm -r "$downloads"
}
