#!/usr/bin/env bash
# Sourced by live.bash: what a kernel may be built without, or be too old for. Each is looked for in
# the kernel itself, except a fix that left no trace but the version.

has_symbol() {
	grep -qE " ($1)\$" /proc/kallsyms
}

has_module() {
	[ -e "/sys/module/$1" ] || modprobe -qn "$1"
}

# kernel_has FEATURE
kernel_has() {
	case $1 in
	types) [ -e /sys/kernel/btf/vmlinux ] ;;
	variables) has_symbol linux_banner ;;
	'curthread') [ -e /sys/kernel/btf/vmlinux ] && has_symbol 'current_task|pcpu_hot|__entry_task|__riscv_sys_read' ;;
	'hist triggers') [ -e "$TRACEFS/events/sched/sched_switch/hist" ] && kernel_has 'Linux 5.16' ;;
	'a kprobe beside a uprobe') kernel_has types || kernel_has 'Linux 5.16' || ! kernel_has 'Linux 4.19' ;;
	'32-bit programs') [ "$HOSTTYPE" = arm ] || has_symbol 'compat_start_thread|do_el0_svc_compat' ;;
	'events for single calls') [ -e "$TRACEFS/events/syscalls" ] ;;
	'hwlat tracer') grep -qw hwlat "$TRACEFS/available_tracers" ;;
	'the graph tracer in an instance') has_symbol allocate_fgraph_ops ;;
	fprobes) grep -qF 'f[:[<group>/]' "$TRACEFS/README" ;;
	'USDT semaphores') grep -q ref_ctr_offset "$TRACEFS/README" ;;
	'slots for kretprobes') grep -q maxactive "$TRACEFS/README" ;;
	'error_log' | set_event_notrace_pid) [ -e "$TRACEFS/$1" ] ;;
	'a vfs_readv that is not inlined') [ "$HOSTTYPE" != arm ] && kernel_has 'Linux 4.19' ;;
	IPv6) [ -e /proc/net/if_inet6 ] ;;
	'pid namespaces') [ -e /proc/self/ns/pid ] ;;
	'network namespaces') [ -e /proc/self/ns/net ] ;;
	cgroups) grep -qw cgroup2 /proc/filesystems ;;
	'ns_last_pid') [ -e /proc/sys/kernel/ns_last_pid ] ;;
	'lists of children') [ -e "/proc/$$/task/$$/children" ] ;;
	'CPU hotplug') [ -e /sys/devices/system/cpu/cpu1/online ] ;;
	'an interrupt for the disk alone') grep -q 'virtio.*-req\.' /proc/interrupts ;;
	'security hooks') has_symbol security_path_unlink ;;
	lockdown) has_symbol lockdown_is_locked_down ;;
	Linux\ *) printf '%s\n' "${1#* }" "$(uname -r)" | sort -CV ;;
	/*) [ -e "$1" ] ;;
	event\ *) [ -e "$TRACEFS/events/${1#* }" ] ;;
	function\ *) has_symbol "${1#* }" ;;
	call\ *) has_symbol "(__[a-z0-9]*_)?sys_${1#* }" ;;
	module\ *) has_module "${1#* }" ;;
	*) bail_out "no such feature: $1" ;;
	esac
}

# Sets $lack to the first of the features that the kernel lacks, as a reason to skip.
find_lack() {
	local feature
	lack=''
	for feature; do
		kernel_has "$feature" || { lack="the kernel lacks $feature" && return; }
	done
}

# needing FEATURE...: without one of them the next run is not made, and its checks are skipped.
needing() {
	find_lack "$@"
	# shellcheck disable=SC2034 # lib.sh reads it
	next_skip_reason=$lack
}

# has NAME FEATURE...: whether the kernel has them all. If not, skips the checks of that name.
has() {
	find_lack "${@:2}"
	given "$1" "$lack" test -z "$lack"
}

# needs NAME FEATURE...: the same, but it ends the test.
needs() {
	has "$@" && return
	done_testing
	exit
}
