# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Completion for capsym. Commands, options and their values all come from its --help.

_capsym_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Prints "SHORT LONG VALUE DESCRIPTION" for each option of a command, with "-" for what it lacks.
_capsym_list_options() {
  local line pattern='^  ((-[[:alnum:]]), )?(--[[:alnum:]-]+)(=([^ ]+))? *(.*)'
  while IFS= read -r line; do
    [[ $line =~ $pattern ]] &&
      echo "${BASH_REMATCH[2]:--} ${BASH_REMATCH[3]} ${BASH_REMATCH[5]:--} ${BASH_REMATCH[6]}"
  done < <(LC_ALL=C "$1" "$2" --help-all 2>/dev/null)
}

# A description names an option's choices in a list such as "a, b (the default) or c", or each in quotation marks.
_capsym_complete_value() {
  local value=$1 description=${2// (the default)/} choices
  local list='(([a-z-]+, )+[a-z-]+ (and|or) [a-z-]+)' quoted='“([a-z-]+)”(.*)'
  case $value in
    FILE | PATH | CAPTURE) _filedir ;;
    DIR) _filedir -d ;;
    PID*) _pids ;;
    *\|*) _capsym_offer "${value//|/ }" ;;
    *)
      if [[ $description =~ $list ]]; then
        choices=${BASH_REMATCH[1]//,/}
        choices=${choices/ and / }
        choices=${choices/ or / }
      fi
      while [[ $description =~ $quoted ]]; do
        choices+=" ${BASH_REMATCH[1]}"
        description=${BASH_REMATCH[2]}
      done
      _capsym_offer "${choices-}"
      ;;
  esac
}

_capsym() {
  # shellcheck disable=SC2034 # _init_completion sets them all
  local cur prev words cword split
  _init_completion -s || return

  local program=${words[0]/#\~/$HOME} command=${words[1]} i
  if ((cword == 1)); then
    _capsym_offer "--help --version $(LC_ALL=C "$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
    return
  fi

  # Unlike words, COMP_WORDS is split at "=", and that is what the offset counts.
  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ $command == record && ${COMP_WORDS[i]} == -- ]]; then
      _command_offset $((i + 1))
      return
    fi
  done

  local short long value description options
  while read -r short long value description; do
    if [[ $value == - ]]; then
      options+=" $long"
    elif [[ $prev == "$long" || ($prev == "$short" && $short != -) ]]; then
      _capsym_complete_value "$value" "$description"
      return
    else
      options+=" $long="
    fi
  done < <(_capsym_list_options "$program" "$command")

  if [[ $cur == -* ]]; then
    _capsym_offer "${options-}"
    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
  elif [[ $command == import ]]; then
    _filedir
  else
    _filedir 'syscap?(.gz|.zst)'
    ((${#COMPREPLY[@]})) || _filedir
  fi
  return 0
}

complete -F _capsym capsym
