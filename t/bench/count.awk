# Counts the calls in `trace-cmd report`, by name and call. `numbers` is the kernel's unistd header.
# The report gives each thread its last name, so earlier ones are taken from its renamings.
$4 == "sys_enter:" { calls[$1, renamings[$1] + 0, $6]++; next }
$4 == "task_rename:" { names[$1, renamings[$1]++] = substr($6, length("oldcomm=") + 1) }

END {
	while ((getline < numbers) > 0)
		call_names[$3] = substr($2, length("__NR_") + 1)
	for (key in calls) {
		split(key, part, SUBSEP)
		name = part[1]
		sub(/-[0-9]+$/, "", name)
		if ((part[1], part[2]) in names)
			name = names[part[1], part[2]]
		totals[name " " call_names[part[3]]] += calls[key]
	}
	for (key in totals)
		print key, totals[key]
}
