# shellcheck shell=bash disable=SC2034
# What the packaging scripts share. Source it; it also turns on strict error handling.
set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
version=$(sed -n 's/^#define KEYTRIM_VERSION "\(.*\)"$/\1/p' "$root/include/keytrim.h")
builds=$root/build/dist
packages=$root/dist
cache=${KEYTRIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/keytrim}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

need() {
  "$root/scripts/need" "$@"
}

# Runs a command, and shows what it printed only if it fails.
quietly() {
  local output
  if ! output=$("$@" 2>&1); then
    printf '%s\n' "$output" >&2
    return 1
  fi
}

# Prints the path of a new, empty folder in which to lay out a package.
stage() {
  rm -rf "$builds/stage/$1"
  mkdir -p "$builds/stage/$1" "$packages"
  echo "$builds/stage/$1"
}
