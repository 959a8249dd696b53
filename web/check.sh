#!/bin/sh
# Checks the web app's source, that its API types are the server's, and that the files shipped in the wheel are
# exactly what it builds.
set -eu
cd "$(dirname "$0")"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm ci
node generate-types.mjs "$scratch/types.ts"
if ! diff -u src/api/types.ts "$scratch/types.ts"; then
    echo "The API's types differ from the server's. Run 'npm run types' in web/, and commit the result." >&2
    exit 1
fi
npm run --silent format:check
npm run --silent typecheck
ERSTWHILE_WEB_OUT="$scratch/static" npm run --silent build

if ! diff -rq "$scratch/static" ../src/erstwhile/server/static; then
    echo "The shipped web app differs from its source. Run 'npm run build' in web/, and commit the result." >&2
    exit 1
fi
echo "The shipped web app matches its source."
