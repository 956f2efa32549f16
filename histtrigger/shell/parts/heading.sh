#if heading
# record CPU ID PROBE: starts a line of output.
record() {
	[ -n "${has_heading-}" ] || printf 'CPU %6s %32s\n' ID FUNCTION:NAME
	has_heading=yes
	printf '%3d %6d %32s ' "$@"
}

#end
