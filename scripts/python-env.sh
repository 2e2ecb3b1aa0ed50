# shellcheck shell=sh
# Sourced from the repository's root. Puts the pinned Python tools on PATH, installing them under the
# build folder the first time, and sets $target to that folder.
target=${CARGO_TARGET_DIR:-$PWD/target}
mkdir -p "$target/interop"
target=$(cd "$target" && pwd)
venv=$target/interop/venv

if ! cmp -s scripts/requirements.txt "$venv/installed.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/requirements.txt
    cp scripts/requirements.txt "$venv/installed.txt"
fi
export PATH="$venv/bin:$PATH"
