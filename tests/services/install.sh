#!/bin/sh
# Installs the servers that the tests run against, from conda-forge, and prints the folder that holds their programs.
# Does nothing when they are there. $ERSTWHILE_TEST_ENV chooses another place.
set -eu

if [ "$(id -u)" = 0 ]; then
    # PostgreSQL refuses to run as root, and its unprivileged user can't read root's home.
    default=/var/cache/erstwhile-test/env
else
    default="${XDG_CACHE_HOME:-$HOME/.cache}/erstwhile-test/env"
fi
env="${ERSTWHILE_TEST_ENV:-$default}"

missing=""
for program in postgres initdb redis-server valkey-server mongod mongos llama-server llama-quantize openssl; do
    [ -x "$env/bin/$program" ] || missing="$missing $program"
done

if [ -n "$missing" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "Missing:$missing. Install micromamba and run this again, or put those programs on PATH." >&2
        exit 1
    fi
    umask 022
    mkdir -p "$(dirname "$env")"
    if [ -d "$env/conda-meta" ]; then verb=install; else verb=create; fi
    micromamba "$verb" --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
        postgresql redis-server valkey-server mongodb "llama.cpp=*=cpu*" openssl >&2
fi
echo "$env/bin"
