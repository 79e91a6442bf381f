#!/bin/sh
# Makes a certificate authority, and one certificate that it has signed, for every machine of a cluster.
# Usage: make-certificates.sh [FOLDER]    The default is `certificates`, beside this script.
set -eu
folder=${1:-$(dirname "$0")/certificates}
if [ -e "$folder" ]; then
    echo "$folder exists, and a cluster may be using it. Remove it, or name another folder." >&2
    exit 1
fi
command -v openssl >/dev/null || { echo "Install openssl first." >&2; exit 1; }

# Compose mounts a secret with the owner and mode that it has here, and the containers run as another user.
# So the folder keeps others out, and the files in it are readable.
mkdir -m 700 -- "$folder"
cd -- "$folder"
new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365"
$new -subj /CN=authority -addext keyUsage=critical,keyCertSign -keyout ca.key -out ca.pem
$new -subj /CN=node -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key -keyout node.key -out node.pem
chmod 644 ca.pem node.pem node.key
