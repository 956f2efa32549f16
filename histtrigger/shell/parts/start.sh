export LC_ALL=C

fail() { printf '%s: %s\n' "$0" "$1" >&2; exit 1; }
# put FILE TEXT replaces a file of tracefs, and add FILE TEXT appends to one.
put() { printf '%s' "$2" > "$tracefs/$1" || fail "the kernel refused $2 in $1"; }
add() { printf '%s' "$2" >> "$tracefs/$1" || fail "the kernel refused $2 in $1"; }
#if traced_text

# A terminal is not sent the control characters of traced text.
# shellcheck disable=SC2295 # the ranges are meant as a pattern
show() {
	ascii=$(printf '[\001-\010\013-\037\177]') utf8=$(printf '\302[\200-\237]') newline='\n'
	while [ -n "$newline" ]; do
		IFS= read -r text || newline=''
		for control in "$ascii" "$utf8"; do
			while [ -t 1 ] && [ "$text" != "${text#*$control}" ]; do
				text="${text%%$control*}?${text#*$control}"
			done
		done
		printf '%s%b' "$text" "$newline"
	done
}
#end

# The number is that of the first pid namespace. In another, $$ is not this shell's id to the kernel.
case $(ls -l /proc/self/ns/pid 2> /dev/null) in
'' | *4026531836*) ;;
*) fail "the kernel's process ids are not those of this pid namespace: run it on the host" ;;
esac
tracefs=/sys/kernel/tracing
[ -d $tracefs/instances ] || tracefs=/sys/kernel/debug/tracing
[ -w $tracefs/dynamic_events ] || fail 'it needs root, and tracefs: mount -t tracefs tracefs /sys/kernel/tracing'
