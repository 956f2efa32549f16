#!/usr/bin/env bash
# The commands of the manual's case of a stall, on a server that waits for a lock.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"
# shellcheck source=t/docs.bash
. "$TESTS/docs.bash"

sed -n '/^## A stall/,/^## /{s/FILE/stall.dat/; s/--from FROM/--from $FROM/; s/--to TO/--to $TO/; p}' \
	"$PROJECT/docs/incidents.md" > case.md
extract_examples case.md
PATH=$(dirname "$DTRACEFS"):$PATH

coproc SERVER { exec -a server "$BUILD/workloads/incidents" orders; }
order() {
	echo >&"${SERVER[1]}" && read -ru "${SERVER[0]}"
}

: > live.out
bash -c "exec $(< found/001.sh)" > live.out 2> live.err &
tracer=$!
await live.out Recording
order
echo ': > locked; sleep 1' > backup.sh
flock stock sh backup.sh &
holder=$!
eventually test -e locked
order
order
await live.err snapshot
kill -INT $tracer
wait $tracer
check 'the slow request saves one snapshot' diff <(echo stall.dat.1) <(ls stall.dat.*)
read -r _ _ FROM _ TO < <(grep slow: live.out)
export FROM TO
sed 's/^/# /' live.out live.err

# answers NUMBER NAME AWK_PROGRAM TEXT
answers() {
	status=0
	bash "found/$1.sh" > answer 2> stderr || status=$?
	sed 's/^/# /' answer
	awk -v holder=$holder -v took="$((${TO/./} - ${FROM/./}))" "$3" answer > stdout
	expect_output "$2" "$4"
}

answers 002 'schedlat has it asleep' '$2 == "orders" && !seen++ { print ($5 * 1000 > took * 0.7) }' 1
answers 003 'offcputime has the call' '/sys_flock/ { call = 1 } $1 == "orders" { print call, ($2 > 200000) }' '1 1'
answers 004 'opensnoop has the file' 'NR > 1 && NF { print $3, $5 }' 'orders stock'
answers 005 'and who else opened it' '$2 == holder { print $4, $5, $6 }' 'stock flock stock'
answers 006 'a script has how long that held it' '{ print $1, $2, ($(NF - 1) >= 1000) }' 'flock stock 1'
done_testing
