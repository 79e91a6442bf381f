#!/usr/bin/env bash
# Makes the image fuzzeval-base from Debian's packages, for a machine that has an engine and no image registry.
# It needs root and debootstrap. The mirror is the first in this machine's apt sources.
set -euo pipefail
name=fuzzeval-base
docker image inspect "$name" >/dev/null 2>&1 && exit

first_mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p; }
mirror=$(first_mirror)
[ -n "$mirror" ] || { apt-get update -qq && mirror=$(first_mirror); }
[ -n "$mirror" ] || { echo "apt knows no Debian mirror. Run this on Debian." >&2; exit 1; }
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root" "$mirror" >/dev/null
rm -f "$root"/var/cache/apt/archives/*.deb
tar -C "$root" -c . | docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - "$name"
