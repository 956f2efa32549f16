#!/usr/bin/env bash
# Every kernel function's entry and return, behind a thread's flag.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"

needs 'the flow of a system call' 'the graph tracer in an instance' fprobes 'function __x64_sys_lseek'

# follow PREDICATE ACTION: the functions of lseek() that are named so.
follow() {
	run -Fn "syscall::lseek:entry /$1 && arg0 == 777/ { self->in = 1; }
		fbt:::entry /self->in/ { } fbt:::return /self->in/ { $2 }
		syscall::lseek:return /self->in/ { self->in = 0; }" -c "$TASKS mark 1"
	grep -E '(->|<-) (__x64_sys|ksys)_lseek' stdout | cut -c4- > flow
	mv flow stdout
}

follow 'pid == $target' 'trace((int)arg1);'
expect_output "the target's calls nest, and have their results" '
	-> __x64_sys_lseek
	-> ksys_lseek
	<- ksys_lseek -9
	<- __x64_sys_lseek -9'
expect_message "the compiler's copies are left out, and counted" "left out [0-9]+ of fbt's functions"

follow 'execname == "tasks"' ''
expect_output 'any thread can set the flag' '
	-> __x64_sys_lseek
	-> ksys_lseek
	<- ksys_lseek
	<- __x64_sys_lseek'

done_testing
