#!/usr/bin/env bash
# fbt probes on other tools' captures. t/long/t0910 does the same with binary files.
. "$(dirname "$0")/../lib.sh"

cat > graph.txt <<'TEXT'
# tracer: function_graph
   11.000001 |   1)    bash-12    |               |  vfs_read() {
   11.000002 |   1)    bash-12    |   1.500 us    |    rw_verify_area();
   11.000005 |   1)    bash-12    |   2.000 us    |    ext4_file_read_iter [ext4]();
   11.000020 |   1)    bash-12    | + 19.000 us   |  }
TEXT
run --replay graph.txt -qn 'fbt:::entry { self->t[probefunc] = timestamp; }
	fbt:::return { printf("%s %s %d %d\n", probemod, probefunc, arg0, timestamp - self->t[probefunc]); }'
expect_output 'a graph gives entries and returns' 'vmlinux rw_verify_area -1 1500
ext4 ext4_file_read_iter -1 2000
vmlinux vfs_read -1 19000'

run --replay graph.txt -ln 'fbt:vmlinux::return'
expect_output '-l lists the functions that ran' 'ID PROVIDER MODULE FUNCTION NAME
70003 fbt vmlinux rw_verify_area return
70005 fbt vmlinux vfs_read return'

run --replay graph.txt -n 'fbt::vfs_write:entry'
expect_error 'another is refused' "trace-cmd record -p function_graph -l 'vfs_write'"
run --replay graph.txt -Zqn 'fbt::vfs_write:entry, fbt::vfs_read:entry { @[probefunc] = count(); }'
expect_output 'unless -Z allows it' 'vfs_read 1'
run --replay graph.txt -n 'fbt::vfs_read:entry { trace(arg2); }'
expect_error 'arguments are refused, not 0' "what a function's arguments were"
run --replay graph.txt -n 'fbt::vfs_read:return { trace(arg1); }'
expect_error 'so is a result' 'what a function returned'

cat > mixed.txt <<'TEXT'
# tracer: function
              sh-7       [001] .....    10.000100: vfs_write <-ksys_write
              sh-7       [001] .....    10.000101: in: (vfs_write+0x4/0x410) count=0x4d
              sh-7       [001] .....    10.000102: <stack trace>
 => kprobe_ftrace_handler
 => vfs_write
 => ksys_write
              sh-7       [001] .....    10.000103: inside: (vfs_write+0x40/0x410)
              sh-7       [001] .....    10.000104: rw_verify_area <-vfs_write
              sh-7       [001] .....    10.000105: out: (ksys_write+0x6b/0xf0 <- vfs_write) retval=-9
TEXT
run --replay mixed.txt -qn 'fbt:::entry { printf("%s\n", probefunc); }
	fbt:::return { printf("%s %d\n", probefunc, arg1); }'
expect_output 'a call that two events show fires once, and a kretprobe gives its result' 'vfs_write
rw_verify_area
vfs_write -9'

run --replay mixed.txt -qn 'fbt::vfs_write:entry { stack(); }'
expect_output 'a stack begins at the caller' 'vmlinux`ksys_write'

run --replay mixed.txt -n 'fbt::vfs_write:entry { trace(arg0); }'
expect_error "a kprobe's fetch is not taken for an argument" 'args->NAME of sdt:kprobes::in'

done_testing
