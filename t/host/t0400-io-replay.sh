#!/usr/bin/env bash
# io:::done pairs with the right io:::start, whatever the block layer did between them.
. "$(dirname "$0")/../lib.sh"

# Reads lines of "SECONDS queue|issue|complete|end|remap DEVICE RWBS SECTOR COUNT [MORE]".
# Replays them, printing each I/O at its done with the seconds that it took.
replay() {
	local time kind device rwbs sector count more
	while read -r time kind device rwbs sector count more; do
		case $kind in
		queue) echo "dd-7 [000] ..... $time.000000: block_bio_queue: $device $rwbs $sector + $count [dd]" ;;
		issue) echo "dd-7 [000] ..... $time.000000: block_rq_issue: $device $rwbs $((512 * count)) () $sector + $count [dd]" ;;
		remap) echo "dd-7 [000] ..... $time.000000: block_bio_remap: $device $rwbs $sector + $count <- $more" ;;
		complete) echo "<idle>-0 [000] ..s.. $time.000000: block_rq_complete: $device $rwbs () $sector + $count [${more:-0}]" ;;
		end) echo "<idle>-0 [000] ..s.. $time.000000: block_bio_complete: $device $rwbs $sector + $count [0]" ;;
		lost) echo "CPU:${device:-0} [LOST 5 EVENTS]" ;;
		elsewhere) echo "dd-7 [001] ..... $time.000000: block_bio_queue: 8,0 FWS 0 + 0 [dd]" ;;
		esac
	done > trace.txt
	run --replay trace.txt -qn '
		io:::start { began[arg0] = timestamp; }
		io:::done {
			printf("%s %s %d %d %ds%s\n", args[1]->dev_statname,
			    args[0]->b_flags & B_READ ? "R" : "W", args[0]->b_blkno, args[0]->b_bcount / 512,
			    (timestamp - began[(int64_t)args[0]->b_addr]) / 1000000000,
			    args[0]->b_flags & B_ERROR ? strjoin(" error ", lltostr(args[0]->b_error)) : "");
		}'
}

replay <<'END'
1 queue 8,0 W 100 8
2 queue 8,0 W 108 8
3 queue 8,0 W 92 8
4 queue 8,16 W 100 8
5 complete 8,0 W 92 24
6 complete 8,16 W 100 8 -5
END
expect_output 'each of three merged writes is done, and disks are told apart' '
	8,0 W 92 8 2s
	8,0 W 100 8 4s
	8,0 W 108 8 3s
	8,16 W 100 8 2s error 5'
check 'with nothing to report' test ! -s stderr

replay <<'END'
1 queue 8,0 R 0 300
2 queue 8,0 R 300 8
3 complete 8,0 R 200 108
4 complete 8,0 R 0 100
5 complete 8,0 R 100 100
END
expect_output 'a split read is done with its last piece' $'8,0 R 300 8 1s\n8,0 R 0 300 4s'

replay <<'END'
1 queue 8,0 FWS 0 0
2 queue 8,0 FWFS 0 8
3 complete 8,0 FF 18446744073709551615 0
4 complete 8,0 WS 0 0
5 complete 8,0 WS 0 8
6 complete 8,0 WS 0 0
7 queue 8,0 D 0 64
8 complete 8,0 D 0 64
END
expect_output 'flushes and discards are not I/O, and do not end any' '8,0 W 0 8 3s'
check 'nor are they unmatched' test ! -s stderr

replay <<'END'
1 queue 8,0 W 0 8
2 queue 8,0 WZS 0 8
3 complete 8,0 WZS 0 8
4 queue 8,0 ZR 0 8
5 complete 8,0 ZR 0 8
6 complete 8,0 W 0 8
END
expect_output 'nor are writes of zeroes and zone resets, despite their W and R' '8,0 W 0 8 5s'
check 'with nothing unmatched' test ! -s stderr

replay <<'END'
1 queue 8,0 W 100 8
2 queue 8,0 R 500 8
5 queue 8,0 R 500 8
6 complete 8,0 R 500 8
91 queue 8,0 R 100 8
92 complete 8,0 R 100 8
END
expect_output 'a missing completion makes no false pair' $'8,0 R 500 8 1s\n8,0 R 100 8 1s'
check 'and both are counted' test "$(awk '/completion was not seen/ { n += $2 } END { print n }' stderr)" = 2

replay <<'END'
1 queue 8,0 W 100 8
2 complete 8,0 R 100 8
3 complete 8,0 W 100 8
4 complete 8,0 W 100 8
END
expect_output 'a completion with no start does not fire' '8,0 W 100 8 2s'
check 'and is counted' test "$(awk '/start was not seen/ { n += $2 } END { print n }' stderr)" = 2

replay <<'END'
1 queue 8,0 R 100 8
1 lost
20 complete 8,0 R 100 8
21 queue 8,0 R 100 8
22 complete 8,0 R 100 8
END
expect_output 'no pair spans a loss of records' '8,0 R 100 8 1s'

replay <<'END'
1 elsewhere
1 lost 1
2 queue 8,0 R 100 8
20 complete 8,0 R 100 8
21 elsewhere
END
run --replay trace.txt -qn 'io:::done { n++; } END { trace(n); }'
expect_output "nor does one lie within another CPU's, where its completion and a new start may be" 0

replay <<'END'
1 queue 253,0 W 0 16
1 remap 8,0 W 1000 8 (253,0) 0
1 remap 8,0 W 3048 8 (8,1) 1000
1 queue 8,0 W 3048 8
1 remap 8,16 W 0 8 (253,0) 8
1 queue 8,16 W 0 8
2 remap 8,0 W 2056 8 (8,1) 8
2 queue 8,0 W 2056 8
3 complete 8,0 W 3048 8
4 complete 8,16 W 0 8
4 end 253,0 W 8 8
5 complete 8,0 W 2056 8
END
expect_output "a volume's write counts once, and a partition's at its disk" \
	$'253,0 W 0 16 3s\n8,0 W 2056 8 3s'

replay <<'END'
1 issue 8,0 R 8 8
3 complete 8,0 R 8 8
END
expect_output 'requests stand in for bios' '8,0 R 8 8 2s'
expect_message 'with a warning' 'lacks block:block_bio_queue'

run --replay trace.txt -n 'io:::start { trace(args[2]->fi_name); }'
expect_error 'a recording has no file names' 'file of io:::start cannot be known'
run --replay trace.txt -n 'io:::start { trace(fds[0].fi_name); }'
expect_error 'nor descriptors' 'recording does not say what files'
run -n 'io:xfs::start'
expect_error 'a module with no probes of its own is refused' 'no io probes for a particular module'

done_testing
