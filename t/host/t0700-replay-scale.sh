#!/usr/bin/env bash
# Captures that outgrow the caches of threads and rows, the queue of chunks read ahead, and a mapping.
. "$(dirname "$0")/../lib.sh"

# 5 CPUs with 10,000 records each, which 1,000 threads make in turn.
shape=(-p 200 -C 5 -t 1000)
program='syscall:::entry /arg0 * 5 + arg1 != seen++/ { printf("out of order\n"); }
	syscall:::entry { self->calls++; @calls[execname, probefunc] = count(); @keys[arg0 % 1000] = sum(1); }
	syscall:::entry /self->calls == 50/ { @threads = count(); }
	END { printa("%s %s %@d\n", @calls); printa("%@d\n", @threads); printa("%d %@d\n", @keys); }'
expected=$(printf '%s\n' 'first close 50' 'second one close 50' 'worker close 49900' 1000
	seq -f '%g 50' 0 999)

for compression in none zstd zlib; do
	"$BUILD/helpers/write_dat" "${shape[@]}" -z $compression > $compression.dat
	run --replay $compression.dat -qn "$program"
	expect_output "every record runs once and in order, with compression $compression" "$expected"
done

run --replay zstd.dat -qn 'syscall:::entry /arg0 == 777/ { trace(arg1); exit(0); }'
expect_output 'a run ends while chunks are queued' 0

# The magic number of a chunk in the middle of the file.
mapfile -t chunks < <(LC_ALL=C grep -obUaP '\x28\xb5\x2f\xfd' zstd.dat | cut -d : -f 1)
printf x | dd of=zstd.dat bs=1 seek="${chunks[250]}" conv=notrunc status=none
run --replay zstd.dat -qn 'syscall:::entry { @ = count(); }'
expect_error 'a damaged chunk is reported at its own place' \
	"CPU 2 cannot be decompressed at byte $((chunks[250] - 8)) "
check 'and costs only its own records' grep -qx ' *49900' stdout

# mapped MEGABYTES CAPTURE: the MiB of files in memory after reading so much of that text, repeated.
mapped() {
	python3 -c 'import sys; text = open(sys.argv[2], "rb").read()
sys.stdout.buffer.write(text * (int(sys.argv[1]) * 10**6 // len(text)))' "$1" "$TESTS/captures/$2" > long.txt
	# shellcheck disable=SC2016 # D's dollar
	"$DTRACEFS" --replay long.txt -wqn 'BEGIN { system("grep RssFile /proc/%d/status", $pid); exit(0); }' |
		awk '/RssFile/ { print int($2 / 1024) }'
}

for capture in perf-script.txt graph-default.txt; do
	short=$(mapped 1 $capture) long=$(mapped 30 $capture)
	check "the text of $capture does not stay in memory" test $((short > 0 && long > 0 && long - short < 10)) = 1
done

done_testing
