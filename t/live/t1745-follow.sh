#!/usr/bin/env bash
# --follow: probes in a process's children, and in no other process.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

FAMILIES=$BUILD/workloads/families
MARKS='pid$target:families:mark:entry { @[arg0] = count(); }'
randomize_addresses

run_recorded -q --follow -c "$FAMILIES tree 20" -n "$MARKS" -n 'pid$target:a.out:mark:return { @[4] = count(); }'
expect_output 'children and their children fire, also after an exec' $'1 20\n2 20\n3 20\n4 60'
check 'with nothing to say' test ! -s stderr

run -qc "$FAMILIES tree 1" -n "$MARKS"
expect_message 'without it, a run in which only they would have fired says so' 'children were not traced: --follow'
run -qc "$FAMILIES mark 1" -n 'pid$target:a.out:daemonize:entry { trace(1); }'
check 'but not of a process with no children' test ! -s stderr -a $status = 0

run -q --follow -c "$FAMILIES daemon 5" -n "$MARKS"
expect_output 'the run lasts until the last of them has gone' '5 1'

mkfifo requests
"$FAMILIES" prefork 6 < requests > said &
server=$!
exec {requests}> requests
eventually test -s said
start "$MARKS" --follow -p $server {requests}>&-
"$FAMILIES" mark 9
printf '\n\n' >&$requests
exec {requests}>&-
wait $tracer $server
sed -i 1d stdout
expect_output 'a child that was there before fires, and a stranger does not' $'6 2\n7 2'

run -q --follow --library "$FAMILIES" -c "sh -c '$FAMILIES mark 1; $FAMILIES tree 2; :'" -n "$MARKS"
expect_output '--library names a program that a child will run' $'2 2\n3 2\n1 3'

run -qZ --follow -c "sh -c '$FAMILIES daemon 1; sleep 2; $FAMILIES mark 2; :'" -n "$MARKS"
check '-Z finds one too' grep -qE '^ *2 +1$' stdout
expect_message 'and says that it may have been late' 'first firings may be missing'

run --follow -c true -n 'syscall:::entry /pid == $target/ { }'
expect_error 'it is refused where it would change nothing' '--follow is for the pid and USDT probes'

needing 'USDT semaphores'
run -q --follow --library "$BUILD/workloads/shop" -c "sh -c '$BUILD/workloads/shop; $BUILD/workloads/shop; :'" \
	-n 'shop$target:::order-placed { @[probename] = count(); }' -o twice
needing 'USDT semaphores'
run -qc "$BUILD/workloads/shop" -n 'shop$target:::order-placed { @[probename] = sum(2); }' -o once
check 'USDT probes fire in each child' eval 'test -s once && diff once twice'

if can_probe_debian 'memleak'; then
	echo 0 > /proc/sys/kernel/randomize_va_space
	run memleak --follow -s 2 -c "sh -c '$BUILD/workloads/incidents leak 3; $BUILD/workloads/incidents leak-and-exec 4; :'" -t 0
	awk '/ bytes in / { blocks = $4 } /incidents`lose_tables/ { all += blocks } END { print all }' stdout > blocks
	check "memleak keeps the children's blocks apart, and forgets those before an exec" grep -x 4 blocks
fi
done_testing
