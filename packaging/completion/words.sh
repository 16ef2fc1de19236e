
# _sonde_offer WORD... reads the words after `sonde`, of which the last is being typed. It sets:
#   answers  lines of WORD:SUMMARY, or one of <file>, <folder> and <command>
#   lead     the start of the last word, which stays as it is, such as --format=
#   passed   how many words come before the profiled program
_sonde_offer() {
    local action= subject= option= name word
    answers= lead= passed=0
    while (($# > 1)); do
        word=$1
        name=${word#-}
        name=${name#-}
        if [[ -n $option ]]; then
            option=
        elif [[ $word == -- ]]; then
            passed=$((passed + 1))
            answers=$(_sonde_table "rest ${action:-collect}")
            return
        elif [[ -z $action ]] && _sonde_table "action ${name%%=*}" >/dev/null; then
            action=$(_sonde_table "action ${name%%=*}")
            [[ $name != *=* ]] || subject=${name#*=}
        elif [[ $word == -* ]]; then
            ! _sonde_table "values ${action:-report} $name" >/dev/null || option=$name
        elif [[ -n $action && -z $subject ]]; then
            subject=$word
        else
            answers=$(_sonde_table "rest ${action:-collect}")
            [[ $answers != '<command>' ]] || return
        fi
        passed=$((passed + 1))
        shift
    done

    word=$1
    if [[ -z $option && $word == -*=* ]]; then
        lead=${word%%=*}=
        option=${word%%=*}
        option=${option#-}
        option=${option#-}
        word=${word#*=}
    fi
    if [[ -n $option && $word == *=* ]]; then
        lead=$lead${word%%=*}=
        answers=$(_sonde_table "knob ${word%%=*}")
    elif [[ -n $option ]]; then
        answers=$(_sonde_table "values ${action:-report} $option")
        [[ $word != *,* || $answers == '<'* ]] || lead=$lead${word%,*},
    elif [[ $word == -* ]]; then
        answers=$(_sonde_table "options ${action:-help}")
    elif [[ -z $action && $word == [.~]* || -z $action && $word == */* ]]; then
        answers='<command>'
    elif [[ -z $action ]]; then
        answers=$(_sonde_table actions)
    elif [[ -z $subject ]]; then
        answers=$(_sonde_table "subjects $action")
    else
        answers=$(_sonde_table "rest $action")
    fi
}
