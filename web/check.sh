#!/bin/sh
# Checks the source of the web app and the client, that the client's types are the server's, and that the shipped
# files are exactly what the source builds.
set -eu
cd "$(dirname "$0")"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm ci
node client/generate.mjs "$scratch"
for file in api.d.ts src/routes.ts; do
    if ! diff -u "client/$file" "$scratch/$file"; then
        echo "The API's types differ from the server's. Run 'npm run types' in web/, and commit the result." >&2
        exit 1
    fi
done
npm run --silent format:check
npm run --silent typecheck
npm run --silent build:client -- --outDir "$scratch/dist"
ERSTWHILE_WEB_OUT="$scratch/static" npm run --silent build:app

if ! diff -rq "$scratch/dist" client/dist || ! diff -rq "$scratch/static" ../src/erstwhile/server/static; then
    echo "The shipped files differ from their source. Run 'npm run build' in web/, and commit the result." >&2
    exit 1
fi
echo "The shipped web app and client match their source."
