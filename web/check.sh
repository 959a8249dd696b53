#!/bin/sh
# Checks the web app's source, and that the files shipped in the wheel are exactly what it builds.
set -eu
cd "$(dirname "$0")"

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT

npm ci
npm run --silent format:check
npm run --silent typecheck
ERSTWHILE_WEB_OUT="$built" npm run --silent build

if ! diff -rq "$built" ../src/erstwhile/server/static; then
    echo "The shipped web app differs from its source. Run 'npm run build' in web/, and commit the result." >&2
    exit 1
fi
echo "The shipped web app matches its source."
