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

# install PREFIX "PROGRAMS" PACKAGE...
install() {
    prefix="$1" programs="$2" missing=""
    shift 2
    for program in $programs; do
        [ -x "$prefix/bin/$program" ] || missing="$missing $program"
    done
    [ -n "$missing" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Missing:$missing. Install micromamba and run this again, or put those programs on PATH." >&2
        exit 1
    fi
    mkdir -p "$(dirname "$prefix")"
    if [ -d "$prefix/conda-meta" ]; then verb=install; else verb=create; fi
    micromamba "$verb" --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

umask 022
install "$env" "postgres initdb redis-server mongod mongos llama-server llama-quantize" \
    postgresql redis-server mongodb "llama.cpp=*=cpu*"
# Valkey's package conflicts with Redis's, so it has a prefix of its own.
install "$env-valkey" valkey-server valkey-server
[ -x "$env/bin/valkey-server" ] || ln -sf "$env-valkey/bin/valkey-server" "$env/bin/valkey-server"
echo "$env/bin"
