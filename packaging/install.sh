#!/bin/sh
# install.sh install|uninstall BUILD_FOLDER. make/install.mk sets the environment.
# Both actions go through one list of files, so they cannot disagree.
# shellcheck disable=SC2153
set -eu
action=$1 built=$2

# Some shells leave the ~ of PREFIX=~/.local alone.
staged() {
    case $1 in
    \~ | \~/*) printf '%s' "${DESTDIR:-}$HOME${1#\~}" ;;
    *) printf '%s' "${DESTDIR:-}$1" ;;
    esac
}
prefix=$(staged "$KERF_PREFIX")
libdir=$(staged "$KERF_LIBDIR")

# put MODE SOURCE DESTINATION, where MODE is "link" or permissions.
put() {
    if [ "$action" = uninstall ]; then
        rm -f "$3"
    elif [ "$1" = link ]; then
        install -d "$(dirname "$3")"
        ln -sf "$2" "$3"
    else
        install -D -m "$1" "$2" "$3"
    fi
}

# Paths in the package files are relative, so an installed tree can be moved.
fill_in() {
    sed -e "s|@VERSION@|$VERSION|g" -e "s|@ABI@|$ABI|g" \
        -e "s|@LIBS@|$LIBS|g" -e "s|@TUNE_LIBS@|$TUNE_LIBS|g" \
        -e "s|@LIBDIR_TO_PREFIX@|$(realpath -ms --relative-to="$libdir" "$prefix")|g" "$1"
}

describe_commands() {
    if overview=$($HELP_KERF --help 2>/dev/null); then
        for name in $(echo "$overview" | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
            $HELP_KERF "$name" --help
        done | awk -f packaging/help_to_man.awk
    else
        echo "$HELP_KERF does not run here, so the manual page lists no commands; set HELP_KERF" >&2
        printf '%s\n' '.B kerf \-\-help' 'lists them.'
    fi
}

made=$(mktemp -d)
trap 'rm -rf "$made"' EXIT
if [ "$action" = install ]; then
    for template in packaging/*.in; do
        fill_in "$template" >"$made/$(basename "$template" .in)"
    done
    describe_commands >"$made/commands"
    sed -i "/^\.SH COMMANDS/r $made/commands" "$made/kerf.1"
fi

put 755 "$built/kerf" "$prefix/bin/kerf"
# The worker is looked for beside whichever of the command and the library starts it.
put 755 "$built/kerf-worker" "$libdir/kerf/kerf-worker"
put 755 "$built/libkerf-capture.so" "$libdir/kerf/libkerf-capture.so"
put link "$(realpath -ms --relative-to="$prefix/bin" "$libdir/kerf/kerf-worker")" "$prefix/bin/kerf-worker"
for name in kerf kerf-tune; do
    put 755 "$built/lib$name.so.$ABI" "$libdir/lib$name.so.$VERSION"
    put link "lib$name.so.$VERSION" "$libdir/lib$name.so.$ABI"
    put link "lib$name.so.$ABI" "$libdir/lib$name.so"
    put 644 "$built/lib$name.a" "$libdir/lib$name.a"
    put 644 "$made/$name.pc" "$libdir/pkgconfig/$name.pc"
done
put 644 tuner/kerf.h "$prefix/include/kerf.h"
put 644 tuner/kerf_tune.h "$prefix/include/kerf_tune.h"
put link ../kerf.h "$prefix/include/tuner/kerf.h"
put 644 "$made/kerfConfig.cmake" "$libdir/cmake/kerf/kerfConfig.cmake"
put 644 "$made/kerfConfigVersion.cmake" "$libdir/cmake/kerf/kerfConfigVersion.cmake"
put 644 "$made/kerf.1" "$prefix/share/man/man1/kerf.1"
put 644 packaging/completion.bash "$prefix/share/bash-completion/completions/kerf"
put 644 CHANGELOG.md "$prefix/share/doc/kerf/CHANGELOG.md"
find docs -type f | while IFS= read -r page; do
    put 644 "$page" "$prefix/share/doc/kerf/${page#docs/}"
done

if [ "$action" = uninstall ]; then
    for own in "$libdir/kerf" "$libdir/cmake/kerf" "$prefix/include/tuner" "$prefix/share/doc/kerf"; do
        [ ! -d "$own" ] || find "$own" -type d -empty -delete
    done
fi
case $(id -u):${DESTDIR:+staged}:$libdir in
0::/usr/*) ldconfig || echo "run ldconfig, so that applications find libkerf.so.$ABI" >&2 ;;
esac
