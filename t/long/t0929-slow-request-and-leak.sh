#!/usr/bin/env bash
# The commands of the manual's cases of a slow request and of a leak.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"
# shellcheck source=t/docs.bash
. "$TESTS/docs.bash"

sed '/^## A stall/,$d; s/-p PID/-p $PID/' "$PROJECT/docs/incidents.md" > cases.md
extract_examples cases.md
PATH=$(dirname "$DTRACEFS"):$PATH
export PID

# serve_until_stopped PATHS COMMAND...: a client sends it each path in turn, and waits for the answer.
serve_until_stopped() {
	local path
	coproc SERVER { exec "${@:2}"; }
	echo "$SERVER_PID" > server.pid
	until [ -e stop ]; do
		for path in $1; do
			echo "${path#-}" >&"${SERVER[1]}" && read -ru "${SERVER[0]}"
		done
		pause
		: > served
	done
	local requests=${SERVER[1]}
	exec {requests}>&-
	wait
}

start_server() {
	rm -f stop served
	serve_until_stopped "$@" &
	eventually test -e served
	PID=$(< server.pid)
}

stop_server() {
	: > stop
	wait
}

# answers NUMBER NAME AWK_PROGRAM TEXT
answers() {
	status=0
	bash "found/$1.sh" > answer 2> stderr || status=$?
	sed 's/^/# /' answer
	awk -v server="$PID" "$3" answer > stdout
	expect_output "$2" "$4"
}

STOREFRONT=$BUILD/workloads/storefront PATHS='/teapot /cart /report'
if has 'the server in its container' cgroups 'pid namespaces'; then
	mkdir groups && mount -t cgroup2 none groups && mkdir groups/shop.service
	trap 'cd /; rmdir "$SCRATCH/groups/shop.service"; umount "$SCRATCH/groups"; rm -rf "$SCRATCH"' EXIT
	start_server "$PATHS" sh -c 'echo $$ > groups/shop.service/cgroup.procs; exec unshare -pfm "$0"' "$STOREFRONT"
	read -r PID < "/proc/$PID/task/$PID/children"
	answers 001 'the server has two ids' '$3 == 1 { print $1, ($2 == server) }' 'storefront 1'
else
	start_server "$PATHS" "$STOREFRONT"
fi
answers 002 'one path is slow' 'NF { slowest = $1; ms = $2; n++ } END { print n, slowest, (ms >= 290) }' '3 /report 1'
answers 003 'in one call' 'NF == 1 && !/`/ && !/^ *[0-9]/ { call = $1 } /`ask_warehouse/ { print call }' read
stop_server

if can_probe_debian 'the leak'; then
	start_server - "$BUILD/workloads/incidents" serve 1
	answers 004 'memleak has the largest last' '/ bytes in / { each = $1 / $4 } /incidents`/ { sub(/\+.*/, ""); print each, $1 }' \
		$'300 incidents`lose_tables\n100000 incidents`lose_grown'
	answers 005 'it is called in each request' 'NF { print ($1 > 0 && $1 - $3 <= 1 && $3 - $1 <= 1) }' 1
	stop_server
fi
done_testing
