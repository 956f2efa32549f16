#if counts
# Joins lines of "key count" into "rank key count", in order of count.
merge_counts() {
	awk '{ n[$1] += $2 } END { for (key in n) if (n[key] > 0) printf "%020.0f %s %.0f\n", n[key], key, n[key] }' | sort
}

#end
#if merge
# merge FUNCTION: joins lines of "key count low high" into "rank key result", in order of result.
merge() { { sort && echo; } | add_up "$1" | sort; }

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

result() {
	case $1 in
	sum) value=$total ;;
	min) value=$least ;;
	max) value=$most ;;
#if averages
	avg)
		# The total is highs * 2^32 + total, which may not fit in a number.
		highs=$((highs + (total >> 32))) total=$((total & 0xffffffff))
		rest=$(((highs % count + count) % count))
		total=$(((rest << 32) + total))
		value=$((((highs - rest) / count << 32) + total / count))
		value=$((value + (value < 0 && total % count != 0)))
		;;
#end
	esac
	printf '%016x %s %d\n' $((value ^ 1 << 63)) "$last" "$value"
}

#end
