#!/usr/bin/env bash
# -x oformat=csv, and percentiles there and in text.
. "$(dirname "$0")/views.bash"

csv() {
	run -x oformat=csv -qn "$@"
}

cat > dups.txt <<'END'
t-7 [000] ..... 10.000001: sys_dup(fd: 1)
u-8 [001] ..... 10.000002: sys_dup(fd: 5)
t-7 [000] ..... 10.000003: sys_dup(fd: 6)
END
sed '1a CPU:0 [LOST EVENTS]' dups.txt > lossy.txt

csv 'BEGIN { printf("Tracing\n"); printf("%s %s\n", "COMM", "FD"); }
	syscall::dup:entry { printf("%-*s %5x %c\n", 9, execname, arg0 + 10, 65); trace(-arg0); }' --replay dups.txt
expect_exactly 'firings are rows' <<'END'
timestamp,cpu,tid,probe,execname,arg0 + 10,'65,'-arg0
10000001000,0,7,syscall:vmlinux:dup:entry,t,11,A,-1
10000002000,1,8,syscall:vmlinux:dup:entry,u,15,A,-5
10000003000,0,7,syscall:vmlinux:dup:entry,t,16,A,-6
END
expect_text 'and headings are set aside' $'Tracing\nCOMM FD' cat stderr

csv 'syscall::dup:entry { @calls[execname] = count(); @[execname] = max(arg0); @fds[execname] = quantize(arg0); }
	END { printa("%s %@d %@d\n", @calls, @); }' --replay dups.txt
expect_exactly 'aggregations are joined, and a distribution has a row for each bucket' <<'END'
timestamp,execname,calls,max,incomplete
10000003000,u,1,5,0
10000003000,t,2,6,0

execname,min,max,fds,incomplete
u,4,7,1,0
t,1,1,1,0
t,4,7,1,0
END

csv 'BEGIN { @once = count(); } syscall::dup:entry { @calls = count(); } syscall::dup:entry /0/ { @none = count(); }' --replay lossy.txt
expect_exactly 'totals that lack firings are marked' <<< $'once,incomplete\n1,0\n\ncalls,incomplete\n3,1'
expect_message 'even with no rows' '@none is incomplete'

csv "$STACKS" --replay stacks.txt
# shellcheck disable=SC2016 # not a command
check 'a stack is one cell' grep -qxF '"vmlinux`vfs_write;vmlinux`tty_write;vmlinux`wake_up",sh,1,0' stdout

while IFS='|' read -r text cell; do
	csv "BEGIN { @[\"$text\"] = count(); exit(0); }"
	expect_text "the text $text" "$cell,1,0" tail -n 1 stdout
done <<'END'
/etc/passwd|/etc/passwd
.bashrc|.bashrc
=1+1|'=1+1
+1|'+1
-2+3|'-2+3
@SUM(A1)|'@SUM(A1)
 =1|"' =1"
＝1|'＝1
\t=1|\t=1
a\r\n=1|a\r\n=1
a,=1|"a,=1"
a;=1;b|"a\073=1;b"
\",=1|""",=1"
007|'007
1e5|'1e5
.5|'.5
Sept2|'Sept2
TRUE|'TRUE
'a|''a
é\377\\|é\377\\
END

GRAPH=(--replay "$TESTS/captures/graph-default.txt" -qn 'fbt::vfs_write:entry { trace(1); @ = quantize(1); }')
run -x oformat=csv "${GRAPH[@]}"
check 'a time and a thread that the capture lacks are empty' grep -qx ',[0-9],,fbt:.*:entry,1' stdout
run -x oformat=json "${GRAPH[@]}"
check 'and null in JSON' grep -q '"timestamp":null,"cpu":[0-9],"tid":null' stdout
for view in --top --heatmap=out --timeline=out; do
	run $view "${GRAPH[@]}"
	expect_error "and $view is refused" "${view%=*} needs times"
done

# The values 1 to 1000.
COUNTING='tick-1ms /n < 1000/ { @["all"] = lquantize(++n, 0, 995, 5); @one = lquantize(7, 0, 10); }'
awk 'BEGIN { print "t-7 [000] ..... 10.000000: sys_dup(fd: 1)\nt-7 [000] ..... 12.000000: sys_dup(fd: 1)" }' > long.txt
run --replay long.txt -x percentiles=99.9,1,50 -qn "$COUNTING"
expect_text 'percentiles in text' $'p1 < 15 p50 < 505 p99.9 >= 995\np1 = 7 p50 = 7 p99.9 = 7' squeeze < <(grep p50 stdout)
csv "$COUNTING" --replay long.txt -x percentiles=50,99.9
expect_exactly 'and in CSV' <<'END'
"""all""",lquantize,p50_min,p50_max,p99.9_min,p99.9_max,incomplete
all,1000,500,504,995,9223372036854775807,0

one,p50_min,p50_max,p99.9_min,p99.9_max,incomplete
1000,7,7,7,7,0
END
csv 'BEGIN { @ = quantize(1); clear(@); exit(0); }' -x percentiles=50
expect_exactly 'no events have no percentile' <<< $'quantize,p50_min,p50_max,incomplete\n0,,,0'
run -x percentiles=42 -n BEGIN
expect_error 'the choices are listed' '25, 50, 75'

done_testing
