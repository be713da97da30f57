# shellcheck shell=bash
# Sourced by the other scripts: they stop at the first failure, and work in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export JOBS=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
