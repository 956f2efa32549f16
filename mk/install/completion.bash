# bash completion for dtracefs: tools, their flags, and probe descriptions.
# shellcheck shell=bash

# Sets $words to the line so far, unquoted, and $quote to a quote that is still open. Bash's own
# list is split at every colon.
_dtracefs_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' letter i
	for ((i = 0; i < ${#line}; i++)); do
		letter=${line:i:1}
		if [[ $letter == "$quote" ]]; then
			quote=
		elif [[ ! $quote && $letter == [\'\"] ]]; then
			quote=$letter
		elif [[ $quote || $letter != [[:space:]] ]]; then
			word+=$letter
		elif [[ $word ]]; then
			words+=("$word") word=
		fi
	done
	words+=("$word")
}

# _dtracefs_parts DESCRIPTION: the values that its last part could have, each with its colon.
_dtracefs_parts() {
	local colons=${1//[^:]/} padding=::: replays=() i
	if [[ ! $colons ]]; then
		printf '%s\n' BEGIN END ERROR tick- profile- \
			{cpc,fbt,fsinfo,io,ip,lockstat,mib,proc,sched,sdt,syscall,sysinfo,tcp,udp,vminfo}:
		return
	fi
	for ((i = 1; i < ${#words[@]} - 1; i++)); do
		[[ ${words[i - 1]} != --replay || ! -f ${words[i]} ]] || replays+=(--replay "${words[i]}")
	done
	# A probe with no function has a column fewer.
	"$program" "${replays[@]}" -ln "$1*${padding:${#colons}}" 2> /dev/null |
		awk -v part=${#colons} 'NR > 1 {
			print (part == 3 ? $NF : part == 2 && NF < 5 ? ":" : $(part + 2) ":")
		}' | sort -u
}

# _dtracefs_offer TYPED < NAMES: readline replaces only $text, which ends with what was typed.
_dtracefs_offer() {
	local name
	while IFS= read -r name; do
		[[ $name != "$1"* || $name == *[^[:alnum:]_:.-]* ]] || COMPREPLY+=("$text${name#"$1"}")
	done
}

_dtracefs_probes() {
	local description=${words[-1]##*[[:space:],\}]}
	_dtracefs_offer "${description##*:}" < <(_dtracefs_parts "$description")
	compopt -o nospace +o default 2> /dev/null
	# Readline would close the quote after an only match.
	[[ ! $quote || ${#COMPREPLY[@]} != 1 ]] || COMPREPLY+=("${COMPREPLY[0]} ")
}

_dtracefs_tools() {
	"$program" tools 2> /dev/null | cut -d' ' -f1
}

_dtracefs() {
	local program=${1/#~\//$HOME/} text=$2 words=() quote='' tool=()
	COMPREPLY=()
	_dtracefs_split
	[[ ${#words[@]} == 2 || ${words[1]} == -* ]] || tool=("${words[1]}")
	if [[ ${#tool[@]} == 0 && ${words[-2]} =~ ^-[a-zA-Z]*n$ ]]; then
		_dtracefs_probes
	elif [[ ${words[-1]} == -* ]]; then
		_dtracefs_offer "${words[-1]}" < <("$program" "${tool[@]}" --help 2> /dev/null |
			grep -oE -- '(^| )(-[a-zA-Z]|--[a-z-]+)\b' | tr -d ' ' | sort -u)
	elif [[ ${#words[@]} == 2 ]]; then
		_dtracefs_offer "${words[-1]}" < <(printf '%s\n' clean doctor info tools && _dtracefs_tools)
	elif [[ ${words[-2]} == tools ]]; then
		_dtracefs_offer "${words[-1]}" < <(_dtracefs_tools)
	fi
}

complete -o default -F _dtracefs dtracefs
