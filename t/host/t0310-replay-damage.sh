#!/usr/bin/env bash
# A damaged capture gives what is whole, says where the damage is, and fails.
. "$(dirname "$0")/../lib.sh"

count='sdt:::sys_enter { @[cpu] = count(); }'

# failed_after OUTPUT PATTERN
failed_after() {
	diff -u <(squeeze <<< "$1"$'\n# @ is incomplete: firings were lost') <(squeeze < stdout) && failed_with 1 "$2"
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

"$BUILD/helpers/write_dat" > whole.dat
head -c -5000 whole.dat > cut.dat
run --replay cut.dat -qn "$count"
check 'a cut file gives its whole pages' failed_after $'1 50\n0 150' 'CPU 1 are cut short at byte 20480'

run --replay - -qn "$count" < <(head -c 10000 whole.dat)
expect_error "a CPU that is all missing stops at the file's end" 'CPU 1 are cut short at byte 10000 of 10000'

run --replay cut.dat -l
expect_error '-l tells of damage too' 'cut short at byte 20480'
run --replay cut.dat -n 'sdt:::sched_switch'
expect_error 'and so does a probe that may have been in the lost part' 'note: .* cut short at byte 20480'

cp whole.dat corrupt.dat
overwrite corrupt.dat 8200 '\377\377\377\017'
run --replay corrupt.dat -qn "$count"
check 'a corrupt page costs only itself' failed_after $'0 100\n1 150' 'corrupt page at byte 8192'

cp whole.dat leap.dat
overwrite leap.dat 8198 '\177'
run --replay leap.dat -qn "$count"
expect_error 'a corrupt time is found' 'CPU 0 go back in time at byte 12288'
run --replay leap.dat -qn "$count tick-1ms { ticks++; }"
expect_error 'a time centuries ahead does not hang the ticks' 'too far for tick-1ms'

head -c -400 "$TESTS/../examples/sample.dat" > cut7.dat
run --replay cut7.dat -qn 'sdt:::sched_process_fork { @ = count(); }'
check 'a compressed file gives its whole chunks' failed_after 3 'cut short'

"$BUILD/helpers/write_dat" -znone | head -c -5000 > plain7.dat
run --replay plain7.dat -qn "$count"
check 'a plain one gives its whole pages, each on its own CPU' failed_after $'1 50\n0 150' 'cut short'

sed 's/long id;/long id?/' whole.dat > format.dat
run --replay format.dat -Zqn "$count"
expect_error 'a corrupt format is not passed over' 'format of raw_syscalls/sys_enter'

head -c 300 whole.dat > header.dat
run --replay header.dat -qn "$count"
expect_error 'a cut header is named' 'cannot read the event formats at byte'

run --replay missing.dat -qn "$count"
expect_error 'a missing file' 'cannot open missing.dat: No such file'
run --replay . -qn "$count"
expect_error 'a folder' 'Is a directory'
run --replay /dev/null -qn "$count"
expect_error 'an empty file' '/dev/null is empty'
printf 'Dear diary\033[2J\n' > prose.txt
run --replay prose.txt -qn "$count"
expect_error 'other text is quoted, harmlessly' 'line 1: Dear diary[\]'

done_testing
