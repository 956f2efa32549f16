#if events
# pop: takes the last field off $line, into $number.
pop() {
	number=${line##*=} line=${line% *}
	case ${number#-} in
	'' | *[!0-9]*) number=0 ;;
	???????????????????*) [ "$number" != "${number#-}" ] || number=$((${number%?} * 10 + ${number#"${number%?}"})) ;;
	esac
}

#if find_call
# find_call NUMBER NAME...: sets $call.
find_call() {
	call=unknown
	if [ "$1" -ge 0 ] && [ "$1" -lt $(($# - 1)) ]; then
		shift $(($1 + 1))
		call=$1
	fi
}

#end
# Text may hold newlines, so an event ends only at its last field.
read_events() {
	line=''
	while IFS= read -r part; do
		line=$line$part
		case $line in
		tracing_mark_write:*) return ;;
		CPU:*LOST*)
			cpu=${line%% *} lost=${line% *}
			echo "$0: ${lost##* } drops on CPU ${cpu#*:}" >&2
			;;
		*' on_cpu='[0-9]*)
			pop && cpu=$number
			pop && tid=$number
			print_event
			;;
		*)
			line="$line
"
			continue
			;;
		esac
		line=''
	done
}

#end
