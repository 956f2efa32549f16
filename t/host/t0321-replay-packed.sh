#!/usr/bin/env bash
# --replay of compressed files and archives.
. "$(dirname "$0")/../lib.sh"

cp "$TESTS/captures/switches.txt" trace.txt
switches='sdt:sched::sched_switch { @ = count(); }'

deflate() {
	python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))'
}

# replays_as NAME COUNT < FILE: from a pipe, and from a file whose name says nothing.
replays_as() {
	cat > packed
	run --replay packed -qn "$switches"
	expect_output "$1" "$2"
	run --replay - -qn "$switches" < <(cat packed)
	expect_output "$1, from a pipe" "$2"
}

for packer in gzip xz zstd bzip2; do
	replays_as $packer 5 < <($packer < trace.txt)
done
replays_as 'gzip in two members, padded' 5 < <(head -n 16 trace.txt | gzip; tail -n +17 trace.txt | gzip; head -c 9 /dev/zero)
replays_as 'UTF-16 with CRLF' 5 < <(sed 's/$/\r/' trace.txt | iconv -t UTF-16)
replays_as 'atrace -z' 5 < <(printf 'capturing trace... done\nTRACE:\n'; deflate < trace.txt)

# 20,000 switches, at times that do not compress well.
awk 'BEGIN { srand(1); for (i = 0; i < 20000; i++) printf "%16s-7 [000] d..2. %d.%06d: sched_switch: prev_comm=sh " \
	"prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=ls next_pid=8 next_prio=120\n", "sh", i, rand() * 999999 }' > long.txt
replays_as 'atrace -z through an adb that adds CRs' 20000 < <({ echo TRACE:; deflate < long.txt; } | perl -pe 's/\n/\r\r\n/')

mkdir -p bug __MACOSX/bug
cp trace.txt bug/trace-é.txt
echo attributes | tee bug/.DS_Store bug/._trace.txt > __MACOSX/bug/._trace.txt
replays_as "zip, with a Mac's extra entries" 5 < <(zip -qr - __MACOSX bug | cat)
replays_as 'tar in gzip' 5 < <(tar -cz bug)
gzip -k trace.txt
zip -q nested.zip trace.txt.gz
replays_as 'gzip in zip' 5 < nested.zip

run --replay - -qn 'syscall::read:entry /execname == "reader"/ { @ = count(); }' < <(xz -0 < "$TESTS/../examples/sample.dat")
expect_output 'a trace.dat can be packed too' 210

zip -q two.zip trace.txt long.txt
run --replay two.zip -qn "$switches"
expect_error 'no guess is made among several files' 'several files: trace.txt, long.txt'
zip -qP secret locked.zip trace.txt
run --replay locked.zip -qn "$switches"
expect_error 'an encrypted zip' 'is encrypted'
run --replay - -qn "$switches" < <(gzip < /dev/null)
expect_error 'an empty one' 'has nothing in its gzip data'

gzip < long.txt | head -c 40000 > cut.gz
run --replay cut.gz -qn "$switches"
expect_error 'a cut file says where it stops' 'cut short: its gzip data stops at byte 40000'
check 'and gives every whole line' test "$(grep -v ^# stdout | squeeze)" = "$(zcat cut.gz 2> /dev/null | wc -l)"
for packer in 'xz -0' zstd 'zip -q'; do
	$packer < long.txt > whole
	head -c $(($(stat -c %s whole) / 2)) whole > half
	run --replay half -qn 'sdt:::sched_switch /args->next_prio == 120/ { @ = count(); } sdt:::sched_switch /args->next_prio != 120/ { exit(3); }'
	expect_error "cut ${packer% *}" "cut short: its ${packer% *} data stops"
	check 'gives its beginning' test "$(grep -v ^# stdout | squeeze)" -gt 5000
done

for packer in gzip 'xz -0' 'zip -q'; do
	$packer < long.txt > corrupt
	printf 'XXXX' | dd of=corrupt bs=1 seek=30000 conv=notrunc status=none
	run --replay corrupt -qn "$switches"
	expect_error "corrupt ${packer% *} is refused" "has corrupt ${packer% *} data"
done

head -c 200M /dev/zero | zstd -1 > bomb
run --replay bomb -qn "$switches"
expect_error 'there is a limit to the size' 'over 64 MiB and over 500 times its size'
run --replay - -qn "$switches" < <(gzip < trace.txt | gzip | gzip | gzip | gzip)
expect_error 'and to the layers' 'more than 4 times over'

done_testing
