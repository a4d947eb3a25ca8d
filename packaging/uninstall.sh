#!/bin/sh
# usage: [PREFIX=...] [VENDORS=...] [DESTDIR=...] packaging/uninstall.sh
set -eu
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"

if [ ! -f "$manifest" ]; then
    echo "make install has put no Weft in $DESTDIR$prefix. Give the PREFIX that it was installed with." >&2
    exit 1
fi
if [ -r "$icd" ] && [ "$(cat "$icd")" = "$driver" ]; then
    rm -f -- "$icd"
fi
remove_files <"$manifest"
echo "Removed Weft from $DESTDIR$prefix."
