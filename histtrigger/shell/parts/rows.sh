# rows FILE TABLE KINDS [NAMES]: a table's rows as three keys, a count and a value. KINDS has a
# letter for each key: n for a number, t for text, and c for the number of one of the NAMES.
# Text comes as escapes for %b, and every number signed. A last m says that rows have a maximum.
rows() {
	awk -v table="$2" -v kinds="$3" -v names="${4-}" -v script="$0" '
	function escape(text,  out, i) {
		for (i = 1; i <= length(text); i++)
			out = out code[substr(text, i, 1)]
		return out "."
	}
	function number(text,  low, high) {
		sub(/^[ ~]*(2\^)?/, "", text)
		match(text, /^-?[0-9]+/)
		text = substr(text, 1, RLENGTH)
		if (text ~ /^-/ || length(text) < 19 || length(text) == 19 && ("x" text) < "x9223372036854775808")
			return text
		low = 3709551616 - substr(text, length(text) - 9)
		high = 1844674407 - substr(text, 1, length(text) - 10) - (low < 0)
		low += low < 0 ? 10000000000 : 0
		return high ? sprintf("-%.0f%010.0f", high, low) : sprintf("-%.0f", low)
	}
	function cell(text, kind) {
		text = substr(text, index(text, ": ") + 2)
		sub(/ *$/, "", text)
		if (kind == "c")
			return escape((text + 1) in name ? name[text + 1] : "unknown")
		return kind == "t" ? escape(text) : number(text)
	}
	BEGIN {
		for (i = 1; i < 256; i++)
			code[sprintf("%c", i)] = sprintf("\\0%03o", i)
		split(names, name)
	}
	row == "" && /^# trigger info/ { is_ours = $4 ~ (":(name=)?" table "[:=]") }
	row == "" && is_ours && $1 == "Dropped:" && $2 > 0 {
		print script ": " $2 " aggregation drops (a kernel table is full)" | "cat >&2"
	}
	row != "" || /^[{]/ {
		row = row $0 "\n"
		if (!match(row, / [}] hitcount: *[0-9]+[^}]*$/))
			next
		keys = substr(row, 1, RSTART - 1)
		split(substr(row, RSTART) " 0 0", tail)
		if (kinds ~ /m/ && (getline) > 0)
			tail[5] = $2
		row = ""
		last = length(kinds) - (kinds ~ /m/)
		key[1] = key[2] = key[3] = 0
		for (first = 1; first < last && substr(kinds, first, 1) != "t"; first++) {
			key[first] = cell(substr(keys, 1, index(keys, ",") - 1), substr(kinds, first, 1))
			keys = substr(keys, index(keys, ",") + 1)
		}
		for (; last > first; last--) {
			match(keys, /,[^,]*$/)
			rest = substr(keys, RSTART)
			keys = substr(keys, 1, RSTART - 1)
			key[last] = cell(rest, substr(kinds, last, 1))
		}
		key[first] = cell(keys, substr(kinds, first, 1))
		if (is_ours)
			print key[1], key[2], key[3], tail[3], number(tail[5])
	}' "$tracefs/$1"
}
