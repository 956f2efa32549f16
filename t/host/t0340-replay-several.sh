#!/usr/bin/env bash
# Several --replay files merge by time.
. "$(dirname "$0")/../lib.sh"

cat > late.txt <<'TEXT'
              ls-7       [000] .....    10.000200: ping: n=2
              ls-7       [000] .....    10.000400: task_rename: pid=7 oldcomm=mid newcomm=ls oom_score_adj=0
              ls-7       [000] .....    10.000500: pong: n=4
TEXT
cat > early.txt <<'TEXT'
              ls-7       [000] .....    10.000100: pong: n=1
              ls-7       [000] .....    10.000150: task_rename: pid=7 oldcomm=sh newcomm=mid oom_score_adj=0
              ls-7       [001] .....    10.000300: ping: n=3
TEXT
run --replay late.txt --replay early.txt -qn 'sdt:::p?ng { printf("%s %s %d\n", execname, probename, args->n); }'
expect_output 'files that number their events differently' 'sh pong 1
	mid ping 2
	mid ping 3
	ls pong 4'

"$BUILD/helpers/write_dat" > built.dat
run --replay built.dat --replay "$TESTS/../examples/sample.dat" -qn 'syscall::close:entry /timestamp < 2000000000/ { @[probefunc] = count(); }
	syscall::write:entry { @[probefunc] = count(); }'
expect_output 'two trace.dat files' 'write 100
	close 300'

sed 's/n=/m=/' early.txt > other.txt
run --replay late.txt --replay other.txt -qn 'sdt::: { @ = count(); }'
expect_error 'an event with two layouts is an error' 'different fields in late.txt and in other.txt'

"$BUILD/helpers/write_dat" -m aarch64 > arm.dat
run --replay built.dat --replay arm.dat -qn 'sdt::: { @ = count(); }'
expect_error 'two architectures are refused' 'different kinds of machine'

done_testing
