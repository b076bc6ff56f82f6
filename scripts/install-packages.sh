#!/usr/bin/env bash
# Installs, with apt, whichever of these are missing: what the build needs, LLVM 22, and any further
# packages named as arguments. One whose name ends in `?` is left out where apt does not have it.
set -euo pipefail

is_installed() { [ "$(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
is_available() { apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
install() { as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"; }

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. Install Z3's library, libclang and LLVM 22, then use cargo." >&2
  exit 1
fi

missing=()
for package in build-essential pkg-config libz3-dev libclang-dev llvm-22 "$@"; do
  is_installed "${package%\?}" || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root apt-get update -qq
read -r distribution codename < <(. /etc/os-release && echo "$ID $VERSION_CODENAME")
if ! is_available llvm-22 && [ "$distribution" = debian ]; then
  # Debian 12 has LLVM 22 among its security updates, which a minimal system leaves out.
  # shellcheck disable=SC2016
  mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian')
  if [[ -n $mirrors && $mirrors != *security* ]]; then
    echo "Adding Debian's security updates, for LLVM 22."
    mirror=${mirrors%%$'\n'*}
    echo "deb ${mirror%/}-security $codename-security main" | as_root tee /etc/apt/sources.list.d/security.list >/dev/null
    as_root apt-get update -qq
  fi
fi
if ! is_available llvm-22; then
  echo "This distribution has no LLVM 22: adding the LLVM project's own apt repository."
  install ca-certificates curl
  curl -fsSL https://apt.llvm.org/llvm-snapshot.gpg.key | as_root tee /usr/share/keyrings/llvm.asc >/dev/null
  echo "deb [signed-by=/usr/share/keyrings/llvm.asc] https://apt.llvm.org/$codename/ llvm-toolchain-$codename-22 main" |
    as_root tee /etc/apt/sources.list.d/llvm-22.list >/dev/null
  as_root apt-get update -qq
fi

wanted=()
for package in "${missing[@]}"; do
  if [[ $package != *\? ]] || is_available "${package%\?}"; then wanted+=("${package%\?}"); fi
done
[ ${#wanted[@]} -eq 0 ] || install "${wanted[@]}"
