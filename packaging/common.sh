# shellcheck shell=sh disable=SC2034 # the scripts that read this file use its variables

# What is installed must be readable by every user.
umask 022

# The shell leaves the tilde in `make install PREFIX=~/.local` alone.
absolute() {
    case $1 in
    [~] | [~]/*) realpath -ms "$HOME${1#?}" ;;
    *) realpath -ms -- "$1" ;;
    esac
}

DESTDIR=${DESTDIR:+$(absolute "$DESTDIR")}
export DESTDIR
prefix=$(absolute "${PREFIX:-/usr/local}")
vendors=$(absolute "${VENDORS:-/etc/OpenCL/vendors}")
driver=${prefix%/}/lib/weft/libweft.so
icd=$DESTDIR$vendors/weft.icd
manifest=$DESTDIR$prefix/lib/weft/manifest

# Removes the files that standard input lists relative to the prefix, and those folders of ours that this empties.
remove_files() (
    cd "$DESTDIR$prefix" || exit
    while IFS= read -r file; do
        rm -f -- "$file"
        folder=${file%/*}
        while case $folder in */[Ww]eft | */weft/*) rmdir -- "$folder" 2>/dev/null ;; *) false ;; esac; do
            folder=${folder%/*}
        done
    done
)
