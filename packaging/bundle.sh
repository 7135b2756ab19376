#!/bin/sh
# bundle.sh TREE < LINKER_INPUTS
# Copies the shared libraries that kerf was linked with, and those that they need, into
# TREE/lib/kerf, with their licences. The C and C++ libraries and the GPU drivers belong to the
# machine that it will run on.
set -eu
tree=$1
system='(^|/)(ld-[^/]*|lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+))\.so'
linked=$(grep '\.so$' | grep -Ev "$system" | sort -u)
folders=$(printf '%s\n' "$linked" | xargs -d '\n' realpath | xargs -d '\n' dirname | sort -u)

entries() {
    $READELF -d "$2" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"
}

bundle() (
    soname=$(entries SONAME "$1")
    [ ! -e "$tree/lib/kerf/$soname" ] || exit 0
    install -D -m 755 "$1" "$tree/lib/kerf/$soname"
    package=$(dpkg -S "*/$soname" 2>/dev/null | sed -n '1s/:.*//p')
    install -D -m 644 "/usr/share/doc/$package/copyright" "$tree/share/doc/kerf/licences/$soname" 2>/dev/null ||
        echo "found no licence for $soname; add it before you pass the tarball on" >&2
    for needed in $(entries NEEDED "$1" | grep -Ev "$system"); do
        found=$(printf '%s\n' "$folders" | xargs -d '\n' -I{} find {} -maxdepth 1 -name "$needed" | head -n 1)
        [ -n "$found" ] || { echo "$soname needs $needed, which was not found" >&2 && exit 1; }
        bundle "$found"
    done
)

printf '%s\n' "$linked" | while IFS= read -r library; do bundle "$library"; done
