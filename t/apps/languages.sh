#!/usr/bin/env bash
# The pid provider and user stacks in Go and Rust.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

cp "$BUILD"/apps/{garden,orchard} .

run -c ./garden -qs /dev/stdin <<'EOF'
pid$target::main.add:entry
{ printf("%d %d %s %A\n", arg0, arg1, copyinstr(arg2, arg3), ufunc(ucaller)); }
pid$target::main.add:return { printf("%d %A\n", arg1, ufunc(ucaller)); }
pid$target::main.grow:entry, pid$target::main.grow:return, pid$target::main.coldStart:entry
{ @[probefunc, probename] = count(); }
pid$target::main.grow:entry /arg0 == 190/ { printf("%d %A\n", ustackdepth > 11, ufunc(ucaller)); }
EOF
expect_output "Go's registers, callers, and stacks that grow" '1 garden`main.grow
1 2 rose garden`main.coldStart
7 garden`main.coldStart
3 4 iris garden`main.coldStart
11 garden`main.coldStart
5 6 ivy garden`main.coldStart
14 garden`main.coldStart
main.coldStart entry 1
main.grow entry 201
main.grow return 201'

run -c ./orchard -qs /dev/stdin <<'EOF'
pid$target::orchard??tree??pick:entry
{ printf("%s %d %s %A\n", probefunc, arg0, copyinstr(arg1, arg2), umod(ucaller)); }
pid$target::orchard??tree??pick:return { printf("%d %d\n", arg1, ustackdepth > 4); }
EOF
expect_output "Rust's names and stacks, and a panic past a return probe" 'orchard::tree::pick 1 apple orchard
102 1
orchard::tree::pick 2 apple orchard
orchard::tree::pick 3 apple orchard
302 1'
done_testing
