export LC_ALL=C

fail() {
	printf '%s: %s\n' "$0" "$1" >&2
	exit 1
}

# put FILE TEXT replaces a file of tracefs, and add FILE TEXT appends to one.
put() { printf '%s' "$2" > "$tracefs/$1" || fail "the kernel refused $2 in $1"; }
add() { printf '%s' "$2" >> "$tracefs/$1" || fail "the kernel refused $2 in $1"; }

# The command waits, so that its id is known before it runs.
hold() {
	read -r self _ < /proc/self/stat
	kill -STOP "$self"
	exec "$@"
}

# A terminal is not sent the control characters of traced text.
show() {
	if [ -t 1 ]; then
		while IFS= read -r line || [ -n "$line" ]; do
			printf '%s\n' "$line" | tr '\001-\010\013-\037\177' '?'
		done
	else
		cat
	fi
}

tracefs=/sys/kernel/tracing
[ -d $tracefs/instances ] || tracefs=/sys/kernel/debug/tracing
[ -w $tracefs/dynamic_events ] ||
	fail 'it needs root, and tracefs: mount -t tracefs tracefs /sys/kernel/tracing'
