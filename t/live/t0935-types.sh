#!/usr/bin/env bash
# -x types=FILE with the kernel's own BTF. t/host/t0395 has the files that `dtracefs types` makes.
# shellcheck disable=SC2016
. "$(dirname "$0")/live.bash"

program='fbt::vfs_read:entry /pid == $target && args[2] == 77/ { printf("%s\n", stringof(args[0]->f_path.dentry->d_name.name)); }'
reads='dd if=/dev/zero of=/dev/null bs=77 count=1 status=none'

run -x without=btf -qn "$program" -c "$reads"
expect_error 'the error for a missing type shows the way' "dtracefs types VMLINUX.*-x types=FILE"

if [ -z "${VMLINUX:-}" ] && ! has 'a file of types' types; then
	done_testing
	exit
elif [ -n "${VMLINUX:-}" ]; then
	echo "$program" > script.d
	run types "$VMLINUX" -s script.d -o kernel.btf
else
	cp /sys/kernel/btf/vmlinux kernel.btf
fi
run -x without=btf -x types=kernel.btf -qn "$program" -c "$reads"
expect_output 'a file gives the types' zero

if [ -z "${VMLINUX:-}" ]; then
	# A kernel that lists no variables leaves out a few functions too, so more must differ.
	name=vfs_read
	grep -q ' init_task$' /proc/kallsyms || name=__
	sed "s/\\x00$name/\\x00Q${name:1}/g" kernel.btf > other.btf
	run -x types=other.btf -n 'BEGIN { exit(0); }'
	expect_error "bare BTF is refused unless its functions are the kernel's" "another build.*such as Q${name:1}"
fi

done_testing
