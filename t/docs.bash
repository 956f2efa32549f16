#!/usr/bin/env bash
# Sourced after lib.sh: runs the examples of the manual.
#
# An example is a dtracefs command in a code block, with the lines that a backslash or an open quote
# joins to it. After a "$ " prompt, the rest of the block is what it must print. A block that begins
# with a comment such as /* name.d */ is that file. A synopsis, with a word such as FILE, is not run.

PROJECT=$TESTS/..

# extract_examples [PAGE]...: writes each example of those pages, or of all, to found/NUMBER.sh, with
# .place and perhaps .expected, and the files to here.
# shellcheck disable=SC2120 # the arguments are optional
extract_examples() {
	mkdir found
	sed 's/\\-/-/g; s/\\(aq/'\''/g' "$PROJECT/docs/dtracefs.1" > dtracefs.1
	[ $# -gt 0 ] || set -- dtracefs.1 "$PROJECT"/{README.md,docs/*.md,docs/*/*.md}
	awk -f "$TESTS/docs.awk" "$@"
}

# What the examples take for granted.
prepare_examples() {
	ln -s "$PROJECT/examples" .
	cp examples/sample.dat trace.dat
	mkdir bin sysroot
	printf '#!/bin/sh\nexec cat "%s"\n' "$TESTS/fuzz/recording-seed.txt" > bin/adb
	printf '#!/bin/sh\nshift\nexec "$@"\n' > bin/ssh
	chmod +x bin/adb bin/ssh
	PATH=$PWD/bin:$PATH
}

needs_kernel() {
	local text
	text=$(< "$1")
	[[ ($text != *--replay* || $text == *--record*) && ! $text =~ dtracefs\ (tools|info|-[hGV])|--help ]] &&
		[[ $text != *BEGIN* || $text =~ ::|profile-|\`|curthread ]]
}

example_works() {
	local command=(bash -o pipefail "$1")
	# A full-screen view needs a terminal, and q ends it.
	! grep -q -e --top "$1" || command=(env TERM=xterm script -qec "${command[*]}" /dev/null)
	status=0
	cat "$1"
	timeout -k 5 240 "${command[@]}" > stdout 2> stderr < <(grep -q -e '--replay.*--top\|--top.*--replay' "$1" && ! needs_kernel "$1" && yes q) ||
		status=$?
	if [ -e "${1%.sh}.expected" ]; then
		succeeded_with "$(< "${1%.sh}.expected")"
	else
		[ $status = 0 ]
	fi
}

check_example() {
	check "$(< "${1%.sh}.place")" example_works "$1"
}
