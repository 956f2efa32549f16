# shellcheck shell=bash
# Shared by the tests of the compiler. Source it after lib.sh.

# gives NAME PROGRAM OUTPUT [ARGUMENT...]: the program is followed by a clause that exits.
gives() {
	run -qn "$2 BEGIN { exit(0); }" "${@:4}"
	expect_output "$1" "$3"
}

# Each line of standard input is a tag, and a program that must be refused with it.
refusals() {
	local tag program
	while read -r tag program; do
		run -n "$program" < /dev/null
		expect_error "$tag: $program" "\[$tag\]"
	done
}
