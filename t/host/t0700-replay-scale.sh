#!/usr/bin/env bash
# Recordings that outgrow the caches of threads and rows, and the queue of chunks read ahead.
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

done_testing
