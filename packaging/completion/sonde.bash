# Completes sonde's command lines in bash.

# The build inserts the table and words.sh here.

_sonde() {
    local answers lead passed words line typed
    # COMP_WORDS is also split at = and :, so the line is read again. The x keeps an empty last word.
    read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
    typed=${words[-1]%x}
    _sonde_offer "${words[@]:1:${#words[@]}-2}" "$typed"
    [[ $answers != '<command>' || $passed -eq $((${#words[@]} - 2)) ]] || answers='<file>'

    COMPREPLY=()
    if [[ $answers == '<'* ]]; then
        local kind=${answers//[<>]/}
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -A "${kind/folder/directory}" -- "${typed#"$lead"}")
        return
    fi
    # Bash replaces only $2, the part of the word after its last = or :.
    local kept=${typed%"$2"}
    while read -r line; do
        line=$lead${line%%:*}
        [[ $line == "$lead" || $line != "$typed"* ]] || COMPREPLY+=("${line#"$kept"}")
    done <<<"$answers"
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -F _sonde sonde
