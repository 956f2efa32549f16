#!/usr/bin/env bash
# Sourced in a guest: an NFS server on its loopback, with the answers that mountd would give.

# mount_nfs FOLDER: makes it, and mounts an empty file system of 1 MiB there.
mount_nfs() {
	local served=$PWD/$1.served rpc=/proc/net/rpc server=/proc/fs/nfsd
	local until=$((EPOCHSECONDS + 3600)) flags=$((0x2420)) # fsid=, no_subtree_check
	modprobe -a nfsd nfsv4
	mkdir "$1" "$served"
	mount -t nfsd nfsd $server
	mount -t tmpfs -o size=1m tmpfs "$served"
	echo "nfsd 127.0.0.1 $until local" > $rpc/auth.unix.ip/channel
	echo "local $served $until $flags 65534 65534 0" > $rpc/nfsd.export/channel
	printf '%s\n' "local 1 \\x00000000 $until $served" > $rpc/nfsd.fh/channel
	# With no record of its clients the server waits for them, for at least so long.
	echo 10 > $server/nfsv4gracetime
	echo '-3 +4' > $server/versions
	echo 'tcp 2049' > $server/portlist
	echo 2 > $server/threads
	mount -i -t nfs4 -o vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ "$1"
	: > "$1/data"
}

unmount_nfs() {
	umount "$1"
	echo 0 > /proc/fs/nfsd/threads
	umount -l "$1.served" /proc/fs/nfsd
}
