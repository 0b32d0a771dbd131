# shellcheck shell=bash disable=SC2154
# Minimal Debian roots, for the README's commands from a local git URL and for the newest tools.

# in_root FOLDER COMMAND: with mounts and processes of its own. Unlike chroot, pivot_root leaves the
# tests free to make namespaces.
in_root() {
  # shellcheck disable=SC2016 # the inner shell expands these
  unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$1" "$1"
    cd "$1"
    mount -t proc none proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . mnt
    exec env -i PATH=/usr/sbin:/usr/bin HOME=/root /bin/bash -ec "umount --lazy /mnt; $2"' bash "$@"
}

# bootstrap SUITE FOLDER
bootstrap() {
  ((EUID == 0)) || die "debootstrap needs root"
  need_packages debootstrap debian-archive-keyring
  # shellcheck source=scripts/lib/private_apt.sh
  source "$root/scripts/lib/private_apt.sh"
  rm -rf "$2"
  debootstrap --variant=minbase --include=git "$1" "$2" "$(debian_mirror)" >"$2.log"
  # It has this machine's mirror, so it needs this machine's settings for that: a proxy, or a snapshot's age.
  apt-config dump --no-empty Acquire | { grep -E '^Acquire::(https?::|Check-)' || true; } >"$2/etc/apt/apt.conf.d/mirror"
  # And pip there trusts the certificates that this machine does.
  cp /etc/ssl/certs/ca-certificates.crt "$2/etc/pip-certificates.crt"
  printf '[global]\ncert = /etc/pip-certificates.crt\n' >"$2/etc/pip.conf"
  echo "127.0.0.1 localhost $(hostname)" >"$2/etc/hosts"
}

# fresh_root SUITE: leaves the last commit in /src.
fresh_root() {
  bootstrap "$1" "$slow/$1"
  git clone --quiet --bare --no-local "$root" "$slow/$1/kindling.git"
  in_root "$slow/$1" "git clone --quiet file:///kindling.git /src"
}

check_debian12() {
  fresh_root bookworm
  in_root "$slow/bookworm" "cd /src; scripts/demo; scripts/test"
}

# This one has Open MPI 5. Its commands are the Containerfile's, which end with an install.
check_debian13() {
  fresh_root trixie
  in_root "$slow/trixie" "$(sed -n 's/^RUN //p' "$root/Containerfile")"
  in_root "$slow/trixie" "$(sed -n 's/^ENV /export /p' "$root/Containerfile")
    mpirun -n 2 --oversubscribe kindling run /opt/kindling/share/kindling/inputs/quickstart.toml -o /tmp/out.h5
    kindling verify /tmp/out.h5"
}
