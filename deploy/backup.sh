#!/bin/sh
# backup.sh FOLDER: finds Linkloom and runs its `backup` command, which docs/backup.md describes.
set -eu
target=${1:?usage: backup.sh FOLDER}
case $target in /*) ;; *) target=$PWD/$target ;; esac
case ${DATA_DIR:-} in "" | /* | "~"*) ;; *) DATA_DIR=$PWD/$DATA_DIR ;; esac
checkout=$(cd "$(dirname "$0")/.." && pwd)
installed=$(PATH=/opt/linkloom/bin:$PATH command -v linkloom || true)

# An installed copy reads the .env of its working directory, and the manual puts one in DATA_DIR.
if [ -n "$installed" ] && [ -e "${DATA_DIR:-/var/lib/linkloom}/.env" ]; then
    cd "${DATA_DIR:-/var/lib/linkloom}"
    set -- "$installed"
elif [ -x "$checkout/.venv/bin/python" ]; then
    set -- "$checkout/.venv/bin/python" "$checkout/manage.py"
elif [ -n "$installed" ]; then
    set -- "$installed"
else
    set -- python3 "$checkout/manage.py"
fi
exec "$@" backup --verbosity 0 "$target"
