#!/usr/bin/env bash
# Memory is read as it was at the probe, or the read is an error.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

run_recorded -qn 'syscall::openat:entry /arg0 == 777/ {
		self->path = arg1; this->path = copyinstr(arg1);
		printf("entry %d <%.9s>\n", strlen(this->path), this->path);
	}
	syscall::openat:return /self->path/ {
		this->saved = self->path; self->path = 0;
		printf("return <%.9s>\n", copyinstr(this->saved));
	}
	fbt::'"$(first_function do_sys_openat2 do_sys_open)"':entry /arg0 == 777/ { printf("order %d\n", self->path == arg1); }
	ERROR { printf("error %d\n", arg5 == 0); }' -c "$POINTERS paths"
expect_lines 'paths: plain, long, empty, at the end of memory, and in an untouched page' entry \
	$'5 <first>\n255 <xxxxxxxxx>\n0 <>\n4 <last>\n9 <untouched>'
expect_lines 'the same through a pointer saved at entry' return \
	$'<first>\n<xxxxxxxxx>\n<>\n<last>\n<untouched>'
expect_lines "a firing that waits for its path is not overtaken by its thread's next" order $'1\n1\n1\n1\n1\n1\n1'
expect_lines 'NULL and an unmapped address are errors' error $'1\n0\n0'
expect_message "with DTrace's message" 'error on enabled probe ID 1 .*openat:entry\): invalid address \(0x0\)'

# Only openat leaves out the copy of a short path.
run -x strsize=1025 -c "$POINTERS random-paths 150" -qn 'syscall::openat:entry, syscall::faccessat:entry
	/arg0 == 777/ { printf("%s %s\n", probefunc, copyinstr(arg1)); }'
for call in openat faccessat; do
	check "$call: paths of any length" cmp <(sed -n "s/^$call //p" stdout) <(cut -c -1024 paths)
done

run -x strsize=1025 -c "sh -c '$POINTERS untouched-path 300; $POINTERS untouched-path 4090'" -qn '
	syscall::openat:entry /arg0 == 777/ { printf("%d\n", strlen(copyinstr(arg1))); }
	ERROR { printf("error\n"); }'
expect_output 'a long path in an untouched page is read up to strsize' $'300\n1024'

run_recorded -c "$POINTERS exec" -qn 'syscall::execve:entry /pid == $target && execname == "pointers"/ {
		this->argv = (uintptr_t *)copyin(arg1, 3 * sizeof(uintptr_t));
		printf("%s %s <%s> %s %s\n", copyinstr(arg0), copyinstr(this->argv[0]), copyinstr(this->argv[1]),
		    copyinstr(this->argv[2]), copyinstr(*(uintptr_t *)copyin(arg2, sizeof(uintptr_t))));
	}'
name="an exec's arguments and environment are read from untouched pages"
if has "$name" 'hist triggers'; then
	expect_output "$name" '/bin/true true <> untouched NAME=value'
else
	expect_message 'or else are an error' 'invalid address'
fi

run -qn 'struct vector { uintptr_t base; size_t length; };
	syscall::writev:entry /arg0 == 778/ {
		this->vector = (struct vector *)copyin(arg1, sizeof(struct vector));
		printf("sent %s\n", stringof(copyin(this->vector->base, this->vector->length)));
	}
	syscall::read:entry /arg0 == 777/ { self->buffer = arg1; }
	syscall::read:return /self->buffer/ {
		printf("read %s %c\n", stringof(copyin(self->buffer, arg0)), ((char *)copyin(self->buffer, arg0))[arg0 - 1]);
		self->buffer = 0;
	}
	syscall::write:entry /arg0 == 777/ { printf("edge %d\n", ((char *)copyin(arg1, 16))[15]); }
	ERROR { printf("edge error\n"); }' -c "$POINTERS buffers"
expect_lines 'a pointer inside a copy is followed' sent $'alpha\nbe\ngamma delta'
expect_lines "read's buffer is copied at its return" read $'alpha a\nbe e\ngamma delta a'
expect_lines 'a copy that runs off the end of memory is an error' edge $'0\nerror'

if has "the kernel's variables" types variables; then
	run_recorded -qn 'BEGIN { printf("begin %.13s\n", `linux_banner); }
		tick-100ms /!ticked++/ { printf("tick %s\n", `init_task.comm); }
		syscall::lseek:entry /arg0 == 777/ { @[`init_task.comm] = count(); }' -c "sh -c 'sleep 0.2; exec $TASKS migrate 20'"
	expect_output 'BEGIN, a tick and a probe on each CPU read variables' $'begin Linux version\ntick swapper/0\nswapper/0 20'
fi

if has curthread types; then
	run_recorded -qn 'BEGIN { printf("begin %s %d\n", curthread->comm, curthread->pid == $pid); }
		syscall::lseek:entry /arg0 == 777/ {
			@[curthread->pid == tid && curthread->real_parent->tgid == $pid, uregs['"$(by_machine R_RSI R_R1)"'] == arg1] = count();
		}
		syscall::lseek:entry /arg0 == 777 && arg1 == 1/ { trace(((struct task_struct *)curthread->journal_info)->pid); }
		syscall::lseek:entry /arg0 == 777 && arg1 == 2/ { trace(*(long *)0xffffe00000000000); }
		syscall::lseek:entry /arg0 == 777 && arg1 == 3/ {
			printf("xlate %d %d %s %d\n", xlate<psinfo_t *>(curthread)->pr_pid == pid, xlate<psinfo_t *>(curthread)->pr_nlwp,
			    xlate<lwpsinfo_t *>(curthread)->pr_name, xlate<psinfo_t *>(curthread)->pr_sid);
		}
		END { printa("task %d %d %@d\n", @); }' -c "$TASKS migrate 20"
	expect_lines 'BEGIN has curthread' begin 'dtracefs 1'
	expect_lines 'curthread and uregs are right on each CPU' task '1 1 20'
	expect_lines 'a task translates to a process and a thread' xlate "1 1 tasks $(cut -d ' ' -f 6 /proc/$$/stat)"
	expect_message 'a NULL in a chain is an invalid address' 'ID 3 .*invalid address \(0x[0-9a-f]{3}\)'
	expect_message 'so is unmapped kernel memory' 'invalid address \(0xffffe00000000000\)'
fi

if has 'records that the kernel discards' types; then
	run -qn "fbt::$(first_function do_filp_open do_file_open):entry"' /args[0] >= 777/ { printf("%d %s\n", args[0], stringof(args[1]->name)); }' \
		-c "$POINTERS long-names"
	expect_output 'a record that the kernel discards does not shift the others' $'777 a\n778 b\n779 c'
	check 'and each is a drop, the last too' test "$(awk '/ drops? on CPU/ { sum += $2 } END { print sum }' stderr)" = 3
fi

run -n 'syscall::write:entry { trace(*(char *)(arg1 ^ arg2)); }'
expect_error 'an address that is no sum is refused at its place' '-n:1:30: .*computed at run time'
run -x without=eprobe,kprobe -n 'syscall::openat:entry { trace(copyinstr(arg1)); }'
expect_error 'a missing feature is named' 'CONFIG_(PROBE_EVENTS|FTRACE_SYSCALLS)'
expect_error 'for each route' 'CONFIG_KPROBE_EVENTS'
run -x without=btf -n 'syscall::openat:entry { trace(curthread->pid); }'
expect_error 'missing types are named' 'CONFIG_DEBUG_INFO_BTF'

done_testing
