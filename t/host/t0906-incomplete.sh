#!/usr/bin/env bash
# Every view says which totals lack firings, even if nobody counted them or the script cleared them.
. "$(dirname "$0")/views.bash"

cat > whole.txt <<'END'
t-7 [000] ..... 10.000001: sys_dup(fd: 1)
t-7 [000] ..... 10.000002: sys_dup(fd: 2)
t-7 [000] ..... 10.000003: sys_dup(fd: 3)
END
sed '1a CPU:0 [LOST EVENTS]' whole.txt > lossy.txt
PROGRAM='BEGIN { @once = quantize(1); } syscall::dup:entry { @fds = quantize(arg0); }
	syscall::dup:entry /arg0 == 3/ { clear(@fds); }'

view() {
	run --replay "$1" -qn "$PROGRAM" "${@:2}"
}

# headings SVG: each heading's aggregation, and its mark.
headings() {
	sed -n 's/.*class="heading">\(@[a-z]*\)[^<]*\(<[^>]*"warning">\([^<]*\)\)\?.*/\1:\3/p' "$1"
}

view lossy.txt --top
expect_text 'top' $'@once = quantize()\n@fds = quantize()  (incomplete: firings were lost)' grep ^@ stdout
check 'which does not claim that there were no drops' grep -q 'drops: unknown' stdout
view lossy.txt -x oformat=folded
expect_output 'folded stacks' $'# incomplete: firings were lost\n@fds 3\n@once 1'
view lossy.txt -x oformat=openmetrics
expect_text 'metrics' 'dtracefs_tracer_incomplete{metric="dtracefs_once"} 0
dtracefs_tracer_incomplete{metric="dtracefs_fds"} 1' grep ^dtracefs_tracer_incomplete stdout
view lossy.txt --flamegraph flame.svg --heatmap heat.svg
for picture in flame heat; do
	expect_text "the $picture picture" $'@once:\n@fds:incomplete: firings were lost' headings $picture.svg
	check 'and its title' grep -q 'class="warning">.*drops: unknown' $picture.svg
done

view whole.txt --top --flamegraph flame.svg --heatmap heat.svg -x oformat=folded -o folded
check 'nothing is marked without a loss' test "$(cat stdout flame.svg heat.svg folded | grep -c 'incomplete\|unknown')" = 0

run --replay whole.txt --top -x aggsize=128 -qn 'syscall::dup:entry { @[arg0] = count(); }'
check 'keys that do not fit are a loss too' grep -q '^@.*incomplete' stdout

done_testing
