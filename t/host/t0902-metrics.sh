#!/usr/bin/env bash
# -x oformat=folded, and -x oformat=openmetrics as promtool reads it.
# shellcheck source=t/host/views.bash
. "$(dirname "$0")/views.bash"

replay 'syscall::read:entry, syscall::write:entry /execname != "sample"/ { @[execname, probefunc] = count(); }
	tick-1ms { printa(@); trunc(@); } END { printf("done\n"); }' -x oformat=folded
expect_exactly 'folded has the whole run, whatever trunc() does' <<< $'reader;read 210\nwriter;write 100'
expect_message 'and printf() goes to standard error' '^done$'

run -x oformat=folded --replay stacks.txt -qn "$STACKS"
expect_exactly 'frames come after the keys, outermost first' << 'END'
sh;vmlinux`vfs_write;vmlinux`pipe_write;vmlinux`wake_up 2
sh;vmlinux`vfs_write;vmlinux`tty_write;vmlinux`wake_up 1
END

run -x oformat=folded -qn "BEGIN { @a[$HOSTILE, \"\"] = sum(3); @b = quantize(9, 2); exit(0); }"
expect_exactly 'several aggregations are named, and a key stays one level' << 'END'
@a;\033[31m<b>&]]>"\\\073\n\377é\357\277\277;"" 3
@b 2
END

replay "$READS"' { @mean = avg(arg2); @spread = stddev(arg2); @low = min(arg2); @high = max(arg2); }'
squeeze < stdout | sort -n > whole
replay "$READS"' { @mean = avg(arg2); @spread = stddev(arg2); @low = min(arg2); @high = max(arg2); }' \
	-x oformat=folded -x viewrate=10us
check 'values that are put together from many intervals are exact' diff whole <(cut -d' ' -f2 stdout | sort -n)

run -x oformat=folded -x aggsize=256 -qn 'tick-1ms { @[i++] = count(); trunc(@); } tick-1ms /i == 10/ { exit(0); }'
expect_message 'keys past aggsize are counted' '7 aggregation drops'

run -x oformat=folded -n 'BEGIN { exit(0); }'
expect_error 'a program with no aggregation is refused' 'needs an aggregation'

is_valid() {
	"$TESTS/host/promtool" check metrics < "$1"
}

replay "$READS"' { @[execname, args[0] * 0] = count(); @readBytes = sum(arg2); @largest = max(arg2);
	@size_bytes = quantize(arg2); @balance = sum(-1); @job_count[execname, execname] = count(); }' \
	-x oformat=openmetrics
check 'promtool accepts each kind of metric' is_valid stdout
expect_text 'they have these types' 'dtracefs_events_total counter
dtracefs_read_bytes_total counter
dtracefs_largest gauge
dtracefs_size_bytes histogram
dtracefs_balance gauge
dtracefs_job_count_value_total counter' sed -n '/tracer/d; s/^# TYPE //p' stdout
expect_text 'and these values' 'dtracefs_events_total{execname="reader",args_0_0="0"} 210
dtracefs_read_bytes_total 205440
dtracefs_size_bytes_bucket{le="255.0"} 30
dtracefs_size_bytes_bucket{le="+Inf"} 210
dtracefs_job_count_value_total{execname="reader",execname_2="reader"} 210' \
	grep -E '^dtracefs_(events|read|job)|le="(255\.0|\+Inf)"' stdout

check 'a histogram has its exact sum' grep -qx 'dtracefs_size_bytes_sum 205440' stdout

run -x oformat=openmetrics -qn 'BEGIN { @wait_ns = sum(9000000000000000001); @ms = min(-2000); @low_us = max(0);
	@read_us = lquantize(1500, 1001, 2001, 1000); exit(0); }'
check 'promtool accepts times' is_valid stdout
expect_text 'which are in seconds, with every digit' 'dtracefs_wait_seconds_total 9000000000.000000001
dtracefs_seconds -2
dtracefs_low_seconds 0
dtracefs_read_seconds_bucket{le="0.001"} 0
dtracefs_read_seconds_bucket{le="0.002"} 1
dtracefs_read_seconds_bucket{le="+Inf"} 1
dtracefs_read_seconds_sum 0.0015
dtracefs_read_seconds_count 1' grep '^dtracefs[a-z_]*seconds' stdout

run -x oformat=openmetrics -qn 'BEGIN { @ = quantize(1); @wait_ns = quantize(1); exit(0); }'
expect_text 'bounds are canonical numbers' $'1.0\n524287.0\n1.048575e+06\n1e-09\n6.5535e-05\n0.000131071' \
	grep -Po '(?<=le=")(1\.0|524287\.0|1\.048575e\+06|1e-09|6\.5535e-05|0\.000131071)(?=")' stdout

# As the reference parser reads them.
strict_sums() {
	/usr/bin/python3 -c 'import sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse
for family in parse(sys.stdin.buffer.read().decode()):
    print(family.name, family.type, *(s.value for s in family.samples if s.name.endswith("_sum")))' < stdout
}

run -x oformat=openmetrics-strict -qn "BEGIN { @[$HOSTILE, \"\"] = count(); @fell = sum(-1); @linear = lquantize(7, 0, 10, 1, 3);
	@wide = quantize(0x4000000000000000, 2); @negative = quantize(-3); @negative = quantize(9); exit(0); }"
expect_text 'the strict dialect is OpenMetrics' 'dtracefs_events counter
dtracefs_fell gauge
dtracefs_linear histogram 21
dtracefs_wide histogram 9223372036854775808
dtracefs_negative histogram
dtracefs_tracer_drops counter
dtracefs_tracer_errors counter
dtracefs_tracer_incomplete gauge' strict_sums

run -x oformat=openmetrics -qn "BEGIN { le = 1; @one_two[$HOSTILE, le] = llquantize(-5, 10, 0, 1, 10);
	@oneTwo[\"\\\\n\"] = count(); @oneTwo[\"\\n\"] = count(); exit(0); }"
check 'promtool accepts hostile keys and names that clash' is_valid stdout
check 'keys that differ stay apart' test "$(grep -c '^dtracefs_one_two_2_total' stdout)" = 2

"$BUILD/helpers/write_dat" -l 17 > lost.dat
run -x oformat=openmetrics --replay lost.dat -qn 'sdt::: { @ = count(); }'
check 'drops are a metric' grep -qx 'dtracefs_tracer_drops_total 17' stdout

mkdir folder
"$DTRACEFS" -x oformat=openmetrics -x viewrate=5ms -o folder/a.prom -qn 'tick-1ms { @[i++ % 500] = count(); }' &
wait_for grep -q '"20"' folder/a.prom
exec 3< folder/a.prom
wait_for grep -q '"499"' folder/a.prom
kill $!
wait $!
expect_text 'a reader keeps the whole file that it opened' '# EOF' tail -n 1 <&3
check 'while the file is replaced' test "$(stat -Lc %i /dev/fd/3)" != "$(stat -c %i folder/a.prom)"
expect_text 'and no draft is left' a.prom ls folder
check "the tracer's own metrics name their file" grep -qx 'dtracefs_tracer_drops_total{file="a.prom"} 0' folder/a.prom
check 'promtool accepts the last one' is_valid folder/a.prom

mkfifo pipe
cat pipe > piped &
run -x oformat=openmetrics -o pipe -qn 'BEGIN { @ = count(); exit(0); }'
wait $!
check 'a pipe is written, and not replaced' test -p pipe -a "$(tail -n 1 piped)" = '# EOF'

done_testing
