# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for katra and katra-record. Commands and options are read from --help.

_katra_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

# The left column of each line that describes an option, such as "-o --output FILE".
_katra_options() {
	sed -n 's/^  \(-\([^ ]\| [^ ]\)*\).*/\1/p' <<<"$help" | sed 's/, -/ -/'
}

# The name of the value that option $1 takes, if it takes one.
_katra_value() {
	_katra_options | awk -v option="$1" '($1 == option || $2 == option) && $NF !~ /^-/ { print $NF }'
}

_katra_groups() {
	local typed=${word%"${word##*[,+-]}"}

	word=${word#"$typed"}
	_katra_offer -P "$typed" -W "$(sed -n 's/^ *\(on\|off\): //p' <<<"$help")"
}

# Where the recorded program's own command line starts, if it has started.
_katra_program_start() {
	local i

	[[ ${help%%$'\n'*} == *COMMAND...* ]] || return 0
	for ((i = first; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || { echo $((i + 1)) && return; }
	done
}

# An empty answer makes bash offer files.
_katra() {
	local program=${1/#\~\//$HOME/} word=$2 previous=$3 first=1 help start

	COMPREPLY=()
	if [[ ${program##*/} == katra-record ]]; then
		help=$("$program" --help 2>/dev/null)
	elif ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
		_katra_offer -W "--help --version $("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
		return
	else
		help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
		first=2
	fi

	start=$(_katra_program_start)
	if [[ $start ]]; then
		if declare -F _command_offset >/dev/null; then
			_command_offset "$start"
		elif ((start == COMP_CWORD)); then
			_katra_offer -c
		fi
		return
	fi

	case $previous:$(_katra_value "$previous") in
	-e:?* | --events:?*) _katra_groups ;;
	*:FORMAT) _katra_offer -W "$(sed -n '1s/.*-f \([a-z|]*\).*/\1/p' <<<"$help" | tr '|' ' ')" ;;
	*:CLOCK) _katra_offer -W 'counter monotonic' ;;
	*:) [[ $word != -* ]] || _katra_offer -W "--help $(_katra_options | grep -o -- '--[a-z-]*')" ;;
	esac
}

complete -o default -F _katra katra katra-record
