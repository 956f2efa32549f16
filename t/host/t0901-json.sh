#!/usr/bin/env bash
# -x oformat=json, read by jq.
# shellcheck source=t/host/views.bash
. "$(dirname "$0")/views.bash"

# expect_json NAME FILTER TEXT
expect_json() {
	expect_text "$1" "$3" jq -c "$2" stdout
}

replay "$READS"' { trace(arg2); }' -x oformat=json
check 'each firing is a line' test "$(wc -l < stdout)" = 210
expect_text 'with its probe and values' '210 ["syscall","read","entry"] 205440' \
	jq -rs '"\(length) \(.[0].probe |
		[.provider, .function, .name]) \(map(.actions[0].value) | add)"' stdout

replay "$READS"' { @n[execname, 7] = count(); @sizes = quantize(arg2); }' -x oformat=json
expect_json 'keys keep their types' 'select(.name == "n") | [.function, .key_names, .rows]' \
	'["count",["execname","7"],[{"keys":["reader",7],"value":210}]]'
expect_json 'buckets have both bounds' 'select(.name == "sizes") | .rows[0].buckets | first, last' \
	$'{"min":64,"max":127,"count":10}\n{"min":2048,"max":4095,"count":60}'

run -x oformat=json --replay stacks.txt -qn "$STACKS"
expect_json 'a stack is an array' '.rows[0].keys[0] | map(sub(".*`"; ""))' '["wake_up","tty_write","vfs_write"]'

run -x oformat=json -qn 'BEGIN { self->path = "a"; size[1, 2] = 7; printf("%s %d %s", self->path, 3, "x");
	printf("%d %d %d %s", size[1, 1 + 1], cpu + 1, curcpu->cpu_id, self->path); exit(0); }'
expect_json "printf()'s variables, members and elements are named fields" .fields '{"path":"a","size":7,"cpu_id":0}'

run -x oformat=json -qn 'BEGIN { @a = sum(8); @b = max(3); normalize(@a, 2); printf("%d %s", 1, "x");
	printa(@a, @b); trace("after"); exit(0); }'
expect_json 'printa() comes in its place among the actions' '.actions // .rows' \
	'[{"action":"printf","values":[1,"x"],"text":"1 x"}]
[{"keys":[],"value":4}]
[{"keys":[],"value":3}]
[{"action":"trace","value":"after"}]'

run -x oformat=json -qn 'BEGIN { trace(0xffffffffffffffff); trace(-9223372036854775807 - 1);
	@ = lquantize(-5, 0, 10, 5); exit(0); }'
check '64-bit numbers are exact' grep -q ':18446744073709551615}.*:-9223372036854775808}' stdout
check 'an open bucket reaches the end of the range' grep -qF '{"min":-9223372036854775808,"max":-1,' stdout

run -x oformat=json -qn "BEGIN { trace($HOSTILE); exit(0); }"
expect_text 'hostile text comes back' $'\033[31m<b>&]]>"\\;\n\\377é\357\277\277' jq -r '.actions[0].value' stdout
check 'it is valid UTF-8' iconv -f UTF-8 -t UTF-8 stdout
check 'it has no control character' test "$(grep -c '[[:cntrl:]]' stdout)" = 0

run -x oformat=json -qn 'BEGIN { p = alloca(2); bcopy("ab", p, 2); tracemem(p, 2); }
	BEGIN { trace(1 / (cpu - cpu)); } BEGIN { exit(0); }'
expect_json 'tracemem() is hexadecimal' '.actions[0]? // empty' '{"action":"tracemem","value":"6162"}'
expect_json 'an error is an object' 'select(.type == "error") | [.message, .line, .probe.name]' \
	'["divide-by-zero",2,"BEGIN"]'
expect_message 'and is on standard error too' divide-by-zero

"$BUILD/helpers/write_dat" -l 17 > lost.dat
run -x oformat=json --replay lost.dat -qn 'sdt::: { @ = count(); }'
expect_json 'drops are objects' 'select(.type == "drops") | [.kind, .count]' '["record",17]'

run -x oformat=json -wqn 'BEGIN { trace(1); freopen("other"); trace(2); exit(0); }'
expect_text 'freopen() divides a record' $'1\n2' jq '.actions[].value' stdout other

run -x oformat=xml -n 'BEGIN { exit(0); }'
expect_error 'an unknown format is refused' 'text, json, folded, openmetrics'

done_testing
