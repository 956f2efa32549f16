# merge FUNCTION: joins lines of "key count low high" into "rank key result", in order of result.
merge() {
	{ sort && echo; } | add_up "$1" | sort
}

add_up() {
	last='' count=0
	while read -r key n low high; do
		if [ "$key" != "$last" ]; then
			[ "$count" -le 0 ] || result "$1"
			last=$key count=0 total=0 highs=0 least=$low most=$low
		fi
		[ -n "$key" ] || break
		count=$((count + n)) total=$((total + low)) highs=$((highs + high))
		least=$((low < least ? low : least)) most=$((low > most ? low : most))
	done
}

# An average's total is highs * 2^32 + total, which may not fit in a number.
result() {
	case $1 in
	count) value=$count ;;
	sum) value=$total ;;
	min) value=$least ;;
	max) value=$most ;;
	avg)
		highs=$((highs + (total >> 32))) total=$((total & 0xffffffff))
		rest=$(((highs % count + count) % count))
		total=$(((rest << 32) + total))
		value=$((((highs - rest) / count << 32) + total / count))
		value=$((value + (value < 0 && total % count != 0)))
		;;
	esac
	printf '%016x %s %d\n' $((value ^ 1 << 63)) "$last" "$value"
}
