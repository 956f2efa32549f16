#!/usr/bin/env bash
# Sourced by the network tests in place of live.bash.
# shellcheck disable=SC2034

# shellcheck source=t/live/live.bash
. "$(dirname "${BASH_SOURCE[0]}")/live.bash"

NETWORK=$BUILD/workloads/network
declare -A counters

# Fills $counters with the kernel's, as the workload saved them when it ended.
read_counters() {
	local names values i name value
	while read -ra names && read -ra values; do
		for ((i = 1; i < ${#names[@]}; i++)); do
			counters[${names[0]%:}${names[i]}]=${values[i]}
		done
	done < snmp
	while read -r name value; do
		counters[$name]=$value
	done < snmp6
}
