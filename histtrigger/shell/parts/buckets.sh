#if buckets
# Buckets are numbered from 0. With a STEP of 0 they are quantize()'s, and 63 is that of zero.
buckets='
function edge(i,  size, power) {
	if (step)
		return i > 0 ? low + (i - 1) * step : low - 1
	size = i != 63
	for (power = i > 63 ? i - 64 : 62 - i; power > 0; power--)
		size *= 2
	return i < 63 ? -size : size
}'

# bucket VALUE LOW STEP LAST: sets $low to the value's bucket.
bucket() {
	if [ "$3" != 0 ]; then
		low=$(($1 < $2 ? 0 : $1 >= $2 + ($4 - 1) * $3 ? $4 : 1 + ($1 - $2) / $3))
		return
	fi
	size=$(($1 < 0 ? -$1 : $1)) low=0
	while [ $low -lt 63 ] && [ $((size >> low)) != 0 ]; do
		low=$((low + 1))
	done
	low=$(($1 < 0 ? 63 - low : 63 + low))
}

# spread LOW STEP: joins lines of "key count bucket" into "rank key bucket:count...", in order.
spread() {
	awk -v low="$1" -v step="$2" "$buckets"'
	{
		value = edge($3 + 0)
		list[$1] = list[$1] " " $3 ":" $2
		zeros[$1] += value ? 0 : $2
		# The rank is a total in two halves, since awk has only 53 bits.
		high = int(value / 4294967296)
		total = lows[$1] + (value - high * 4294967296) * $2
		carry = int(total / 4294967296)
		carry -= total < carry * 4294967296
		highs[$1] += high * $2 + carry
		lows[$1] = total - carry * 4294967296
	}
	END {
		for (key in list)
			printf "%.0f,%.0f,%.0f, %s%s\n", highs[key], lows[key], zeros[key], key, list[key]
	}' | sort -t, -k1,1n -k2,2n -k3,3n -k4
}

# bars LIST LOW STEP LAST
bars() {
	echo "$1" | awk -v low="$2" -v step="$3" -v top="$4" "$buckets"'
	{
		first = top
		for (i = 1; i <= NF; i++) {
			split($i, pair, ":")
			count[pair[1]] += pair[2]
			total += pair[2]
			first = pair[1] + 0 < first ? pair[1] + 0 : first
			last = pair[1] + 0 > last + 0 ? pair[1] + 0 : last + 0
		}
		printf "\n%16s  ------------- Distribution ------------- %-9s\n", "value", "count"
		for (i = first - (first > 0); i <= last + (last < top); i++) {
			label = sprintf("%.0f", step && !i ? low : edge(i))
			label = (!step ? "" : !i ? "< " : i == top ? ">= " : "") label
			bar = substr("@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@", 1, int(count[i] * 40 / total + 0.5))
			printf "%16s |%-40s %-9.0f\n", label, bar, count[i]
		}
	}'
}

#end
