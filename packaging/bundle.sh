#!/bin/sh
# bundle.sh TREE < LINKER_INPUTS
# Copies the shared libraries that kerf was linked with into TREE/lib/kerf, with their licences.
# The C library and the GPU drivers belong to the machine that it will run on.
set -eu
tree=$1
grep '\.so$' | grep -Ev '/lib(c|m|dl|pthread|gcc_s)\.so$' | sort -u | while IFS= read -r library; do
    soname=$($READELF -d "$library" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p')
    install -D -m 755 "$library" "$tree/lib/kerf/$soname"
    package=$(dpkg -S "*/$soname" 2>/dev/null | sed -n '1s/:.*//p')
    install -D -m 644 "/usr/share/doc/$package/copyright" "$tree/share/doc/kerf/licences/$soname" 2>/dev/null ||
        echo "found no licence for $soname; add it before you pass the tarball on" >&2
done
