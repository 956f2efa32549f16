#!/usr/bin/env bash
# The tools that explain a late frame, and CSV.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

watch schedlat -n app
watch slices
watch cpufreq
during "$BUILD/workloads/app" frames 4
shows schedlat 'has the wait behind the real-time thread' \
	'$1 == worker && $5 == "(preempted)" && $6 ~ /^decoder-/ && $7 > 0 && $8 >= 20000 { n++ } END { print n }' 1
shows schedlat 'and the time in each state' \
	'$1 == worker && NF == 7 { print ($3 > 0), ($4 >= 20000), ($5 >= 30000), ($6 >= 5) }' '1 1 1 1'
shows slices 'counts the slices' '$1 ~ /sync$/ { n[$2] = $NF }
	END { print n["frame"], n["layout"], n["draw"], n["decode"], n["load"] }' '4 4 4 1 1'
shows slices 'and leaves nested ones out of the self time' '$1 == "sync" { total[$2] = $3; own[$2] = $4 }
	END { rest = total["frame"] - total["layout"] - total["draw"] - own["frame"]
		print (total["draw"] >= 28000), (rest >= 0 && rest < 3) }' '1 1'
shows cpufreq 'has the time that the workload kept its CPU busy' \
	'$1 == 0 && $2 == "busy" { print ($3 >= 36000), ($4 > 0) }' '1 1'

watch irqlat -t 1
during "$CHORES" disk
needing 'an interrupt for the disk alone'
shows irqlat "has the disk's interrupts" '$1 == "hard" && /virtio.*-req\./ { n += $5; bad += !($4 >= $3 && $3 > 0) }
	END { print (n > 0 && n <= 5), bad }' '1 0'
shows irqlat 'and the longest of all' '$1 ~ /^(hard|soft|vector)$/ { most = $(NF - 2) }
	$1 ~ /^[0-9]/ { print ($NF == most) }' 1

# The shell's name is that of the link, which a spreadsheet would take for a formula.
ln -s "$(command -v sh)" '=1+2,x'
run -x oformat=csv -c "$PWD/=1+2,x -c :" -qn 'syscall::exit_group:entry /pid == $target/ { @calls[execname] = count(); }'
expect_output 'CSV keeps a traced name as text' "execname,calls,incomplete
	\"'=1+2,x\",1,0"
done_testing
