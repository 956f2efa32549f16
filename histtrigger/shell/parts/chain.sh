#if chain
# arrived FILE TABLE FILE TABLE: the last event of a chain should have had the first one's hits.
arrived() {
	{ rows "$1" "$2" nn && echo && rows "$3" "$4" n; } | awk -v script="$0" \
		-v cpus="$(grep -c ^processor /proc/cpuinfo)" '
		!NF { is_last = 1 }
		{ lost += is_last ? -$4 : $4 }
		END { if (lost > cpus + 0) printf "%s: %.0f aggregation drops\n", script, lost }' >&2
}

#end
