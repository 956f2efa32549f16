#!/usr/bin/env bash
# The tracer's memory does not grow with the threads and processes that have come and gone.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"

# memory_after COUNT: its kilobytes, once it has seen so many more processes, and as many threads.
memory_after() {
	"$BUILD/workloads/odd_calls" churn "$1"
	"$TASKS" mark "$1"
	await stdout "seen $1"
	awk '/^RssAnon/ { print $2 }' "/proc/$tracer/status"
}

start 'syscall::getppid:entry /execname == "odd_calls"/ {
		self->file = fds[0].fi_name;
		self->time = vtimestamp;
		@[curpsinfo->pr_psargs, uid] = count();
		ufunc(0x1000);
	}
	syscall::lseek:entry /arg0 == 777/ { printf("\nseen %d\n", arg1); }'
# The tables that remember recent exits are full by then.
before=$(memory_after 5500)
after=$(memory_after 2500)
stop TERM
echo "# $before KB, then $after KB"
check 'less than 100 bytes stay for each' test "$((after - before))" -lt 500
check 'and all were seen' grep -Eq 'churn 2500 +0 +2500$' stdout
check 'with no loss' test ! -s stderr

done_testing
