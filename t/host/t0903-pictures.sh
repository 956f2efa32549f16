#!/usr/bin/env bash
# --flamegraph and --heatmap, read by xmllint.
# shellcheck source=t/host/views.bash
. "$(dirname "$0")/views.bash"

titles() {
	xmllint --xpath '//*[local-name() = "title"]/text()' "$1"
}

has_text() {
	xmllint --xpath 'string(/)' "$1" | grep -qF -- "$2"
}

run --flamegraph f.svg -qn 'BEGIN { @["a", "x"] = sum(1); @["a", "y"] = sum(2); @["b", "x"] = sum(1);
	@["c", "x"] = sum(-4); exit(0); }'
expect_output 'the graph takes the place of the table' ''
expect_text 'each key is a level' 'all: 4 (100.00%)
a: 3 (75.00%)
x: 1 (25.00%)
y: 2 (50.00%)
b: 1 (25.00%)
x: 1 (25.00%)' titles f.svg
expect_text 'a frame is as wide as its share, after those before it' '310.00 580.00' \
	xmllint --xpath 'concat(//*[starts-with(*, "y:")]/*/@x, " ", //*[starts-with(*, "y:")]/*/@width)' f.svg
check 'a row that cannot be drawn is counted' has_text f.svg 'negative rows left out: 1'
check 'the file refers to nothing outside' test "$(grep -cE 'href|src=|url\(' f.svg)" = 0

run --flamegraph f.svg -qn 'BEGIN { @wait_us["a"] = sum(1500); exit(0); }'
expect_text 'times have their unit' $'all: 1.5ms (100.00%)\na: 1.5ms (100.00%)' titles f.svg

run --flamegraph f.svg --heatmap h.svg -qn "BEGIN { @[$HOSTILE] = quantize(1); exit(0); }"
for picture in f.svg h.svg; do
	check "hostile text stays text in $picture" has_text $picture '\033[31m<b>&]]>"\\;\n\377é\357\277\277'
done

run --flamegraph f.svg --heatmap h.svg -qn 'BEGIN /cpu < 0/ { @ = quantize(1); } BEGIN { exit(0); }'
check 'an empty graph says so' has_text f.svg 'nothing to draw'
check 'an empty map says so' has_text h.svg '0 events'

replay "$READS"' { @ = quantize(arg2); } tick-1ms { clear(@); }' --heatmap h.svg
add_up_rows() {
	titles h.svg | awk '{ sum[$5] += $NF } END { for (low in sum) print low, sum[low] }' | sort -n
}
expect_text 'the cells of a row add up to its bucket' $'64 10\n128 20\n256 30\n512 40\n1024 50\n2048 60' add_up_rows
check 'the value axis is labelled' has_text h.svg 2Ki
check 'the time axis is labelled' has_text h.svg 'time since BEGIN, 1ms a column'

replay 'syscall:::entry /0/ { trace(0); } tick-10ms /++i % 5 == 0/ { @ = lquantize(i, 0, 20); }' --heatmap h.svg
expect_text 'an event is in the column of its time, after columns have merged' \
	$'0.049s to 0.05s, values 5 to 5: 1\n0.099s to 0.1s, values 10 to 10: 1' titles h.svg

run --flamegraph f.svg -wqn 'BEGIN { @ = count(); system("sleep 0.2"); } tick-10ms { exit(0); }'
check 'a run ends at its exit(), though the tracer is behind' has_text f.svg '10ms traced'

"$BUILD/helpers/write_dat" -l 17 > lost.dat
run --flamegraph f.svg --replay lost.dat -qn 'sdt::: { @[probename] = count(); }'
check 'a picture shows its drops' has_text f.svg 'drops: 17'

run --heatmap h.svg -n 'BEGIN { @ = count(); }'
expect_error 'a heat map needs a distribution' 'needs quantize'
run --flamegraph none/f.svg -n 'BEGIN { @ = count(); }'
expect_error 'a file that cannot be written is refused before the run' 'cannot write none/f.svg'
run --flamegraph /dev/full -n 'BEGIN { @ = count(); exit(0); }'
expect_error 'a failed write is an error' 'No space left'

done_testing
