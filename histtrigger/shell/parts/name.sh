#if name
# name LOW HIGH: the text in two little-endian words, as escapes for %b.
name() {
	for word in "$1" "$2"; do
		for bit in 0 8 16 24 32 40 48 56; do
			[ $((word >> bit & 255)) != 0 ] || return 0
			printf '\\0%03o' $((word >> bit & 255))
		done
	done
}

#end
