# Counts the calls in `trace-cmd report -t`, by call and by the power of two of their nanoseconds.
# `numbers` is the kernel's unistd header.
$4 == "sys_enter:" { entered[$1] = $3 + 0; next }
$4 == "sys_exit:" && entered[$1] && $6 >= 0 {
	calls[$6, int(log(($3 - entered[$1]) * 1e9 + 0.5) / log(2) + 1) - 1]++
	entered[$1] = 0
}

END {
	while ((getline < numbers) > 0)
		call_names[$3] = substr($2, length("__NR_") + 1)
	for (key in calls) {
		split(key, part, SUBSEP)
		printf "%s %.0f %d\n", call_names[part[1]], int(2 ^ part[2]), calls[key]
	}
}
