finish() {
	trap '' INT TERM HUP PIPE
	[ -z "$child" ] || kill -KILL "$child"
	wait
	clean_up
} 2> /dev/null

child='' target=0
trap finish EXIT
trap 'exit 1' INT TERM HUP PIPE
# Every filter leaves out the processes with this name.
printf 'dtfs%s' $$ > /proc/$$/comm
if [ $# -gt 0 ]; then
	command -v "$1" > /dev/null || fail "cannot run $1"
	# The command waits, so that its id is known before it runs.
	{ (read -r self _ < /proc/self/stat && kill -STOP "$self" && exec "$@") <&3 3<&- & } 3<&0
	child=$! target=$!
	until grep -q '^State:.T' "/proc/$target/status"; do :; done
else
	sleep 2147483647 &
	child=$!
fi
set_up
trap 'kill -KILL "$child" 2> /dev/null' INT TERM HUP
start
[ "$target" = 0 ] || kill -CONT "$target"
wait "$child" 2> /dev/null
trap '' INT TERM HUP
wait "$child" 2> /dev/null
child=''
stop
