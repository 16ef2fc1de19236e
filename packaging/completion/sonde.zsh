#compdef sonde

# The build inserts the table and words.sh here.

_sonde() {
    local answers lead passed
    local -a lines
    _sonde_offer "${(@)words[2,CURRENT-1]}" "$PREFIX"
    compset -p ${#lead}
    lines=("${(@f)answers}")
    case $answers in
    '') return 1 ;;
    '<file>') _files ;;
    '<folder>') _files -/ ;;
    '<command>')
        shift $((passed + 1)) words
        ((CURRENT -= passed + 1))
        _normal
        ;;
    *) if [[ ${answers%%:*} == *= ]]; then _describe name lines -S ''; else _describe word lines; fi ;;
    esac
}

_sonde "$@"
