#!/usr/bin/env bash
# The aggregating functions, the actions on them, and their layouts.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

run -qn 'BEGIN { x = 4; } BEGIN, END { x = -2 * x;
	@c = count(); @s = sum(x); @a = avg(x); @l = min(x); @h = max(x); @d = stddev(x); exit(0); }'
expect_output 'the functions of one value' $'2\n8\n4\n-8\n16\n12'

run -qn 'BEGIN { @a = avg(0x7fffffffffffffff); @a = avg(0x7ffffffffffffffd);
	@d = stddev(6000000000000000000); @d = stddev(-6000000000000000000); exit(0); }'
expect_output 'avg and stddev work in 128 bits' $'9223372036854775806\n6000000000000000000'

run -qn 'BEGIN { @["b", 1, 2l] = sum(5); @["a", 3, 4l] = sum(5); @["c", 0, 0l] = sum(-1); exit(0); }'
expect_exactly 'rows sort by value and then by key' << 'EOF'

  c                                                         0                0               -1
  a                                                         3                4                5
  b                                                         1                2                5
EOF

run -qn 'BEGIN { @ = quantize(3, 3); @ = quantize(8); exit(0); }'
printf '\n\n%16s  %s %-9s\n' value '------------- Distribution -------------' count > expected
printf '%16s |%-40s %-9s\n' 1 '' 0 2 @@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 3 4 '' 0 8 @@@@@@@@@@ 1 \
	16 '' 0 >> expected
echo >> expected
expect_exactly 'a distribution has an empty bucket on each side' < expected

run -qn 'BEGIN { @ = lquantize(-1, 0, 10, 5, -1); @ = lquantize(10, 0, 10, 5); exit(0); }'
expect_output 'lquantize has two outer buckets, and bars go both ways' '
	value ------------- Distribution ------------- count
	< 0 @@@@@@@@@@| -1
	0 | 0
	5 | 0
	>= 10 |@@@@@@@@@@ 1'

run -qn 'BEGIN { @ = llquantize(3, 10, 1, 1, 2); @ = llquantize(100, 10, 1, 1, 2); exit(0); }'
expect_output 'llquantize gathers what is below its lowest magnitude' '
	value ------------- Distribution ------------- count
	-10 | 0
	abs() < 10 |@@@@@@@@@@@@@@@@@@@@ 1
	10 | 0
	50 | 0
	>= 100 |@@@@@@@@@@@@@@@@@@@@ 1'

rows='@a["x"] = sum(30); @a["y"] = sum(10); @a["z"] = sum(20); @b["x"] = sum(1); @b["w"] = sum(2);'
# with NAME STATEMENTS EXPECTED: what the joined rows are after the statements.
with() {
	run -qn "BEGIN { $rows $2; printa(\"%s:%@d:%@d \", @a, @b); exit(0); }"
	expect_output "$1" "$3"
}

with 'printa joins on keys' '' 'w:0:2 y:10:0 z:20:0 x:30:1'
with 'aggsortpos' 'setopt("aggsortpos", "1")' 'y:10:0 z:20:0 x:30:1 w:0:2'
with 'aggsortkey' 'setopt("aggsortkey")' 'w:0:2 x:30:1 y:10:0 z:20:0'
with 'aggsortrev' 'setopt("aggsortrev")' 'x:30:1 z:20:0 y:10:0 w:0:2'
with 'trunc keeps the largest' 'trunc(@a, 2); trunc(@b)' 'z:20:0 x:30:0'
with 'trunc with a negative count keeps the smallest' 'trunc(@a, -1); trunc(@b)' 'y:10:0'
with 'clear keeps the keys' 'clear(@a)' 'y:0:0 z:0:0 x:0:1 w:0:2'
with 'normalize divides' 'normalize(@a, 10)' 'w:0:2 y:1:0 z:2:0 x:3:1'
with 'denormalize undoes it' 'normalize(@a, 10); denormalize(@a)' 'w:0:2 y:10:0 z:20:0 x:30:1'

run -x aggsortkeypos=1 -qn 'BEGIN { @[1, 9] = count(); @[2, 8] = count(); printa("%d ", @); exit(0); }'
expect_output 'aggsortkeypos' '2 1'

run -qn 'BEGIN { @ = min(-5); clear(@); } BEGIN { @ = min(7); exit(0); }'
expect_output 'min starts afresh after clear' 7

run -qn 'BEGIN { @ = sum(4); } BEGIN { n = 0; trunc(@); normalize(@, n); } BEGIN { exit(0); }'
expect_output 'a clause that faults changes no aggregation by its actions' 4
expect_message 'normalizing by 0 is a fault' 'divide-by-zero'

run -x aggsize=200 -qn 'BEGIN { @[1] = count(); @[2] = count(); @[3] = count(); @[1] = count();
	trunc(@, 1); } BEGIN { @[4] = count(); exit(0); }'
expect_output 'aggsize bounds the rows, and trunc makes room' $'4 1\n1 2\n# @ is incomplete: firings were lost'
expect_message 'a row past aggsize is counted' ': 1 aggregation drop on CPU [0-9]+$'

run -x agghist -qn 'BEGIN { @["a"] = sum(1); @["b"] = sum(3); exit(0); }'
expect_output 'agghist draws plain values' '
	key ------------- Distribution ------------- count
	a |@@@@@@@@@@ 1
	b |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 3'

run -x agghist -x aggzoom -qn 'BEGIN { @["a"] = sum(1); @["b"] = sum(2); exit(0); }'
check 'aggzoom scales to the longest bar' grep -qE 'b \|@{38} ' stdout

run -x aggpack -qn 'BEGIN { @["a"] = quantize(1); @["b"] = quantize(2, 2); @["b"] = quantize(8, 2);
	exit(0); }'
expect_exactly 'aggpack gives each row one line' << 'EOF'


     key min .------. max | count
       a   0 : X    : 16  | 1
       b   0 :  x x : 16  | 4
EOF

run -qn 'BEGIN { @a = stddev(1000000000); @a = stddev(1000000001);
	@b = stddev(-1000000000); @b = stddev(-1000000021);
	@c = stddev(5000000); @c = stddev(5000003); @c = stddev(5000010);
	x = 9223372036854775807; @d = stddev(x); @d = stddev(x); @d = stddev(x); @d = stddev(x); @d = stddev(x - 11);
	exit(0); }'
expect_output 'stddev does not grow with a mean that is not whole' $'0\n10\n4\n4'

run -qn 'BEGIN { s = "a"; @[s] = sum(1); s = "b"; @[s] = sum(2); @["a"] = sum(4); @["BEGIN"] = sum(8);
	@[probename] = sum(16); s = "a"; @[s] = sum(32); exit(0); }'
expect_output 'a row goes by its text, wherever that is kept' $'b 2\nBEGIN 24\na 37'

run -qn 'BEGIN { @[1] = sum(1); @[2] = sum(9); trunc(@, 1); } BEGIN { @[1] = sum(2); @[2] = sum(1); exit(0); }'
expect_output 'a row that trunc() removed starts again' $'1 2\n2 10'

run -qn 'BEGIN { @["less"] = quantize(-(1L << 62), 64); @["less"] = quantize(1L << 62, 64);
	@["a"] = quantize(-(1L << 62), 64); @["a"] = quantize(1L << 62, 64); @["a"] = quantize(1);
	printa("%s ", @); exit(0); }'
expect_output 'huge buckets that cancel do not hide a small one from the order' 'less a'

run -qn 'BEGIN { @["same start b", 1] = sum(2); @["same start a", 2] = sum(2); @["same", 3] = sum(2);
	@["\303", 4] = sum(2); @["z", 5] = sum(-1); printa("%.12S %d %@d\n", @); exit(0); }'
expect_output 'rows with one value sort by all of their keys, as unsigned bytes' \
	$'z 5 -1\nsame 3 2\nsame start a 2 2\nsame start b 1 2\n\\303 4 2'

done_testing
