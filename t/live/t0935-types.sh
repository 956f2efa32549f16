#!/usr/bin/env bash
# -x types=FILE with the kernel's own BTF. t/host/t0395 has the files that `dtracefs types` makes.
# shellcheck disable=SC2016
. "$(dirname "$0")/live.bash"

program='fbt::vfs_read:entry /pid == $target && args[2] == 77/ { printf("%s\n", stringof(args[0]->f_path.dentry->d_name.name)); }'
reads='dd if=/dev/zero of=/dev/null bs=77 count=1 status=none'

run -x without=btf -qn "$program" -c "$reads"
expect_error 'the error for a missing type shows the way' "dtracefs types VMLINUX.*-x types=FILE"

if [ -n "${VMLINUX:-}" ]; then
	echo "$program" > script.d
	run types "$VMLINUX" -s script.d -o kernel.btf
else
	cp /sys/kernel/btf/vmlinux kernel.btf
fi
run -x without=btf -x types=kernel.btf -qn "$program" -c "$reads"
expect_output 'a file gives the types' zero

if [ -z "${VMLINUX:-}" ]; then
	sed 's/\x00vfs_read\x00/\x00vfs_reed\x00/' kernel.btf > other.btf
	run -x types=other.btf -n BEGIN
	expect_error "bare BTF is refused unless its functions are the kernel's" 'another build.*such as vfs_reed'
fi

done_testing
