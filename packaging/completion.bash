# Completes jobcard's commands and options in bash. They come from its help, so they are never out of date.
# shellcheck shell=bash

_jobcard_choices() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} program=${COMP_WORDS[0]/#\~/$HOME}
  local command=("${COMP_WORDS[@]:1:COMP_CWORD > 1}")
  [[ ${command[0]} == database ]] && ((COMP_CWORD > 2)) && command+=("${COMP_WORDS[2]}")
  # What follows is another program's.
  [[ ${command[0]} == submit || " ${COMP_WORDS[*]:1:COMP_CWORD - 1} " == *" -- "* ]] && return

  if [[ $word == -* ]]; then
    "$program" "${command[@]}" --help | sed -nE 's/^ +(-[a-zA-Z], *)?(--[a-z-]+).*/\2/p'
  elif [[ $before == --silence || $before == explain ]]; then
    "$program" explain | sed -nE 's/^ *([a-z]+(-[a-z]+)*)  .*/\1/p'
  elif [[ $before == --format ]]; then
    "$program" "${command[@]}" --help | grep -A1 -e '^ *--format' | grep -owE 'text|json|csv|paraver|openmetrics|svg|png'
  elif ((COMP_CWORD == 1)) || [[ $before == database ]]; then
    "$program" "${command[@]}" --help | sed -nE '/^Subcommands/I,/^$/s/^  ([a-z]+) .*/\1/p'
  fi
}

_jobcard() {
  mapfile -t COMPREPLY < <(compgen -W "$(_jobcard_choices 2>/dev/null)" -- "${COMP_WORDS[COMP_CWORD]}")
}

complete -o default -F _jobcard jobcard
