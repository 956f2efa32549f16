#!/usr/bin/env bash
# make install-compat, into a scratch folder.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

install_into() {
	status=0
	env -u MAKEFLAGS make -sC "$TESTS/.." -o all install-compat DESTDIR="$PWD/$1" \
		COMPAT_TARGET="$DTRACEFS" > stdout 2> stderr || status=$?
}

install_into new
check 'it makes the link, and nothing else of that name' test "$status $(find new -name dtrace)" = '0 new/usr/sbin/dtrace'
install_into new
check 'it may be run again' test "$status" = 0
DTRACEFS=new/usr/sbin/dtrace run -n 'BEGIN { exit(0); }'
expect_message 'the link runs programs as dtrace' "^dtrace: description 'BEGIN ' matched 1 probe"

mkdir -p {file,link}/usr/sbin
echo theirs > file/usr/sbin/dtrace
install_into file
expect_error 'a file is not replaced' 'dtrace exists and is left as it is' 2
check 'and is unchanged' grep -qx theirs file/usr/sbin/dtrace
ln -s nowhere link/usr/sbin/dtrace
install_into link
expect_error 'nor is a link to something else' 'dtrace exists' 2
done_testing
