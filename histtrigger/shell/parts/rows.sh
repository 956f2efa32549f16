#if rows
# rows FILE TABLE KINDS: a table's rows as three keys, a count and a value, every number signed.
# KINDS has a letter for each key: n for a number.
#if text
# t is for text, which comes as escapes for %b.
#end
#if calls
# c is for a system call, which comes as its name in the list after KINDS, in escapes for %b.
#end
#if extremes
# A last m says that the value is a maximum.
#end
rows() {
	awk -v table="$2" -v kinds="$3" -v names="${4-}" -v script="$0" '
#if escapes
	BEGIN {
		for (i = 1; i < 256; i++)
			code[sprintf("%c", i)] = sprintf("\\0%03o", i)
		split(names, name)
	}
	function escape(text,  out, i) {
		for (i = 1; i <= length(text); i++)
			out = out code[substr(text, i, 1)]
		return out "."
	}
#end
	function cell(text, kind,  low, high) {
		text = substr(text, index(text, ":") + 2)
#if calls
		if (kind == "c")
			return escape((text + 1) in name ? name[text + 1] : "unknown")
#end
#if text
		sub(/ *$/, "", text)
		if (kind == "t")
			return escape(text)
#end
		sub(/^[ ~]*(2\^)?/, "", text)
		text = match(text, /^-?[0-9]+/) ? substr(text, 1, RLENGTH) : 0
		if (text !~ /^-/ && sprintf("x%20s", text) >= "x 9223372036854775808") {
			low = 3709551616 - substr(text, length(text) - 9)
			high = 1844674407 - substr(text, 1, length(text) - 10) - (low < 0)
			low += low < 0 ? 10000000000 : 0
			text = high ? sprintf("-%.0f%010.0f", high, low) : sprintf("-%.0f", low)
		}
		return text
	}
	row == "" && /^# trigger info/ { is_ours = $4 ~ (":(name=)?" table "[:=]") }
	row == "" && is_ours && $1 == "Dropped:" && $2 > 0 {
		print script ": " $2 " aggregation drops (a table is full, or two CPUs met a new key at once)" | "cat >&2"
	}
	row != "" || /^[{]/ {
		row = row $0 "\n"
#if text
		if (row !~ / [}] hitcount: *[0-9]+[^}]*$/)
			next
#end
		keys = substr(row, 1, match(row, / [}] hitcount: *[0-9]+[^}]*$/) - 1)
		split(substr(row, RSTART) " 0 0", tail)
		row = ""
		if (!is_ours)
			next
		last = length(kinds)
#if extremes
		if (kinds ~ /m/ && last-- && (getline) > 0)
			tail[5] = $2
#end
		key[1] = key[2] = key[3] = 0
		for (first = 1; first < last && substr(kinds, first, 1) != "t"; first++) {
			key[first] = cell(keys, substr(kinds, first, 1))
			keys = substr(keys, index(keys, ",") + 1)
		}
#if text
		for (; last > first; last--) {
			rest = substr(keys, match(keys, /,[^,]*$/))
			keys = substr(keys, 1, RSTART - 1)
			key[last] = cell(rest, substr(kinds, last, 1))
		}
#end
		key[first] = cell(keys, substr(kinds, first, 1))
		print key[1], key[2], key[3], tail[3], cell(": " tail[5])
	}' "$tracefs/$1"
}

#end
