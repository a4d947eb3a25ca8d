#!/bin/sh
# usage: [PREFIX=...] [VENDORS=...] [DESTDIR=...] packaging/install.sh BUILD_FOLDER
set -eu
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"

if ! mkdir -p "$DESTDIR$prefix/lib/weft" 2>/dev/null || [ ! -w "$DESTDIR$prefix/lib/weft" ]; then
    echo "You may not write to $DESTDIR$prefix. Use sudo, or another folder: make install PREFIX=~/.local" >&2
    exit 1
fi

earlier=$([ ! -f "$manifest" ] || cat "$manifest")
cmake --install "$1" --prefix "$prefix" >/dev/null
# Left behind by root, CMake's own list would stop a later installation by the build's owner.
rm -f "$1/install_manifest.txt"
[ -z "$earlier" ] || printf '%s\n' "$earlier" | grep -vxFf "$manifest" | remove_files
echo "Installed Weft in $DESTDIR$prefix."

registered=$([ ! -r "$icd" ] || cat "$icd")
if [ "$registered" = "$driver" ]; then
    exit
elif [ -f "$DESTDIR$registered" ]; then
    echo "$icd names another copy of Weft, $registered, and was left alone."
elif (mkdir -p "$DESTDIR$vendors" && printf '%s\n' "$driver" >"$icd") 2>/dev/null; then
    echo "Registered its driver in $icd."
    exit
else
    echo "Its driver is not registered, since you may not write to $DESTDIR$vendors."
fi
# shellcheck disable=SC2016 # a command for the user's shell
printf 'To use it, run this in your shell or its start-up file:\n\n    eval "$(%s env)"\n\n' \
    "'$(printf '%s\n' "$prefix/bin/weft" | sed "s/'/'\\\\''/g")'"
