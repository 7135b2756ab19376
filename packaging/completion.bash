# Bash completion for kerf. Commands and flags come from its --help, so they match the binary.
# Where nothing is offered, bash completes file names.
_kerf() {
    local kerf=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices=$("$kerf" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices="--help $("$kerf" help "$command" 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p')"
    elif [[ $previous == --backend || $previous == --device ]]; then
        choices="cuda opencl"
    elif [[ $previous == --objective ]]; then
        choices="kernel end-to-end"
    elif [[ $previous == --strategy ]]; then
        choices="auto random exhaustive"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _kerf kerf
