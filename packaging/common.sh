# shellcheck shell=bash disable=SC2034
# Sourced by the packaging scripts, which work in the project's root as those of scripts/ do.
# shellcheck source=../scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
shopt -s inherit_errexit
umask 022
unset MAKEFLAGS MAKELEVEL

version=$(sed -n 's/^#define KEYTRIM_VERSION "\(.*\)"$/\1/p' include/keytrim.h)
builds=$PWD/build/dist
packages=$PWD/dist
cache=${KEYTRIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/keytrim}
# zig, which brings the headers and libraries of macOS. cross/macos.cmake reads this.
zig_version=0.15.2
export KEYTRIM_ZIG=$cache/zig-$zig_version

# Runs a command, and shows what it printed only if it fails.
quietly() {
  local output
  if ! output=$("$@" 2>&1); then
    printf '%s\n' "$output" >&2
    return 1
  fi
}

# zig comes from conda-forge, through a program that not every machine has.
has_zig() {
  [[ -d $KEYTRIM_ZIG ]] || command -v micromamba >/dev/null
}

# usage: wants_macos WHAT
# Whether to build for macOS. If not, it says why.
wants_macos() {
  if [[ ${KEYTRIM_MACOS:-} == no ]]; then
    echo "SKIPPED: $1, as KEYTRIM_MACOS=no asks" >&2
  elif ! has_zig; then
    echo "SKIPPED: $1: the compiler comes from conda-forge, and micromamba is not installed" >&2
  else
    return 0
  fi
  return 1
}

# usage: stage NAME
# Prints the path of a new, empty folder in which to lay out a package.
stage() {
  rm -rf "$builds/stage/$1"
  mkdir -p "$builds/stage/$1" "$packages"
  echo "$builds/stage/$1"
}

# usage: add_manual FOLDER PAGE SUBFOLDER
# Copies the manual to FOLDER/SUBFOLDER, and makes one of its pages the README of FOLDER.
add_manual() {
  cp -r docs "$1/$3"
  sed -E "s|\]\(([a-z-]+\.md)|]($3/\1|g" "docs/$2" >"$1/README.md"
}

# usage: add_studio FOLDER
# Copies in the studio that packaging/dist has made.
add_studio() {
  install -Dm644 "$packages/keytrim-studio-$version.html" "$1/keytrim-studio.html"
}

# usage: add_licenses FOLDER PLATFORM
# Copies keytrim's licence, and those of all that a build for PLATFORM links into it.
add_licenses() {
  local package runtimes llvm
  case $2 in
    wasm32)
      llvm=$(clang -dumpversion | cut -d. -f1)
      runtimes=(wasi-libc "libc++-$llvm-dev-wasm32" "libclang-rt-$llvm-dev-wasm32")
      ;;
    windows-x86_64) runtimes=(mingw-w64-common gcc-mingw-w64-base) ;;
  esac
  cp LICENSE "$1"
  cp -r "$(packaging/cross/dependencies "$2")/licenses" "$1"
  if [[ $2 == macos-* ]]; then
    cp "$KEYTRIM_ZIG/lib/zig/libcxx/LICENSE.TXT" "$1/licenses/libc++.txt"
    cp "$KEYTRIM_ZIG/LICENSE" "$1/licenses/zig.txt"
    return
  fi
  for package in "${runtimes[@]}"; do
    cp "/usr/share/doc/$package/copyright" "$1/licenses/$package.txt"
  done
  # Debian's notices refer to these texts, which other systems lack.
  grep -ohE '/usr/share/common-licenses/[-.[:alnum:]]*[[:alnum:]]' "$1"/licenses/* | sort -u |
    xargs cp -t "$1/licenses"
}

# usage: add_version FILE
# The version lives in keytrim.h alone, so a package.json gets it on the way into its package.
add_version() {
  sed -i "s/^  \"name\": .*/&\n  \"version\": \"$version\",/" "$1"
}
