#!/usr/bin/env bash
# What the compiler makes of a program's DWARF. t/live/t1722 has the values.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../lib.sh"

SOURCE=$TESTS/workloads/probes/typed.c
SERVE='pid$target:a.out:serve:entry'

# types PROGRAM DESCRIPTION [FLAG]...: leaves the lines about arguments.
types() {
	run -c "./$1" -lvn "$2" "${@:3}"
	grep 'args\[' stdout > listed
	mv listed stdout
}

# refused COMPILER FLAG...: leaves the names of the parameters, floats aside, that cannot be read.
refused() {
	"$@" -g "$SOURCE" -o built
	types built 'pid$target:a.out::entry'
	sed -n 's/.* \([a-z]*[0-9][0-9]*\) (cannot be read.*/\1/p' stdout | sort | xargs > listed
	mv listed stdout
}

# value PROGRAM FORMAT EXPRESSIONS [FLAG]...: prints constants while the program is the target.
value() {
	run -c "./$1" -qn "BEGIN { printf(\"$2\\n\", $3); exit(0); }" "${@:4}"
}

gcc -O2 -g -Wl,--build-id "$SOURCE" -o shop
types shop "$SERVE, pid\$target:a.out:gives_43:return, pid\$target:a.out:after_floats:entry"
expect_output '-lv has the types, and why one cannot be read' 'args[0]: struct request * request
	args[0]: int
	args[1]: struct two
	args[0]: double x (cannot be read: D has no floating-point values)
	args[1]: int is13
	args[2]: float y (cannot be read: D has no floating-point values)
	args[3]: int is14'

refused gcc -O0
expect_output 'gcc -O0: all but a struct with a float, and ms_abi' 'is28 is61 is62 is63 is64 is65'
refused gcc -O2
expect_output 'gcc -O2: also what a copy has lost' 'at75 is28 is65 is72'
refused gcc -O2 -gdwarf-3
expect_output 'the same in DWARF 3' 'at75 is28 is65 is72'
refused clang -O0
expect_output 'clang -O0' 'is28 is61 is62 is63 is64 is65'
refused clang -O2
expect_output 'clang -O2: also what is unused, or assigned at once' \
	'is28 is52 is54 is55 is61 is62 is63 is64 is65 is71 is72 is81 is82'
run -c ./built -en 'pid$target:a.out:ignores:entry { trace(args[0]); }'
expect_error 'to read one is an error' 'cannot read is55 at .*ignores:entry: the compiler has optimized it out'
run -c ./built -en 'pid$target:a.out:gives_74:return { trace(args[1]); }'
expect_error 'and so is a result that may have been dropped' 'whether it still has a result'

LAYOUT='sizeof(struct pid`request), offsetof(struct a.out`request, cents), sizeof(pid`customer_t),
	sizeof(union shop.new`detail), SHIPPED, enumname((enum pid`state)-1)'
for flags in -gdwarf-5 -gdwarf-2 '-gdwarf-4 -fdebug-types-section' '-g -gz' '-g -flto'; do
	# shellcheck disable=SC2086
	gcc -O2 $flags "$SOURCE" -o shop.new
	value shop.new '%d %d %d %d %d %s' "$LAYOUT"
	expect_output "types and enumerators, with $flags" '64 40 18 4 1 LOST'
done
value shop '%d %d' 'sizeof(struct mixed), sizeof(customer_t)'
expect_output 'a name that the kernel lacks needs no scope' '16 18'
value shop %d 'sizeof(struct pid`nothing)'
expect_error 'an unknown one' 'shop has no struct nothing'
value shop %d 'a.out``nothing'
expect_error 'an unknown variable' 'shop has no variable nothing'
value shop %d 'a.out``served'
expect_error 'BEGIN is in no program' 'a probe that fires in its process'

objcopy --only-keep-debug shop shop.debug
objcopy --strip-all --add-gnu-debuglink=shop.debug shop linked
types linked "$SERVE"
expect_output 'a debug link' 'args[0]: struct request * request'
mkdir -p tree/some
mv shop.debug tree/some/file
gcc -O0 -g -Wl,--build-id "$SOURCE" -o shop.debug
objcopy --strip-debug --add-gnu-debuglink=shop.debug shop other
run -c ./other -en "$SERVE { trace(args[0]); }"
expect_error 'the file of another build is not used' 'other has no DWARF'
types linked "$SERVE" --sysroot tree
expect_output 'a sysroot is searched by build id' 'args[0]: struct request * request'

gcc -O2 -g -Wl,--build-id=none "$SOURCE" -o plain
objcopy --only-keep-debug plain plain.debug
objcopy --strip-debug --add-gnu-debuglink=plain.debug plain
types plain "$SERVE"
expect_output "with no build id, the link's checksum decides" 'args[0]: struct request * request'
echo >> plain.debug
types plain "$SERVE"
expect_output 'and so refuses' ''

gcc -O2 -g -gsplit-dwarf "$SOURCE" -o split
run -c ./split -en "$SERVE { trace(args[0]); }"
expect_error 'split DWARF' 'in a .dwo file'

cat > one.c <<'END'
struct shared { long a, b; } shared;
static struct own { int a, b; } own;
static int count;
struct opaque;
void first(struct own *p, struct opaque *q) { p->a = own.a = count++; }
int main(void) { return 0; }
END
cat > two.c <<'END'
struct shared { long a, b; };
static struct own { int b, a; } own;
static int count;
struct opaque { int inside; };
void second(struct own *p, struct opaque *q, struct shared *r) { p->a = own.a = count++; }
END
gcc -g one.c two.c -o both
value both %d 'sizeof(struct pid`shared)'
expect_output 'two files can define a type alike' 16
value both %d 'sizeof(struct pid`own)'
expect_error 'but not in two ways' 'own has different meanings'
value both %d '``count'
expect_error 'nor a variable' 'count has different meanings'
run -c ./both -en 'pid$target:a.out:first:entry { self->p = args[0]; } pid$target:a.out:second:entry { self->p = args[0]; }'
expect_error 'a variable does not take both types' 'D_OP_INCOMPAT'
run -c ./both -en 'pid$target:a.out:first:entry { trace(args[1]->insider); }'
expect_error 'a struct is found in the file that defines it' 'did you mean inside'

cat > outer.cc <<'END'
struct Left { int x, own; };
struct Right { int x; };
struct Outer : Left, Right { struct Inner; Inner *inner; int own; char text[1]; } outer;
int main() { return 0; }
END
cat > inner.cc <<'END'
struct Left { int x, own; };
struct Right { int x; };
struct Outer : Left, Right { struct Inner; Inner *inner; int own; char text[1]; };
struct Outer::Inner { int before, count; };
int count_of(Outer *o) { return o->inner->count; }
END
g++ -g outer.cc inner.cc -o classes
value classes %d 'offsetof(struct pid`Outer, own)'
expect_output "a class's member hides its base's" 24
value classes %d 'offsetof(struct pid`Outer, x)'
expect_error 'one that two bases have is refused' 'several bases of .*Outer have a member x'
value classes %d 'sizeof(*``outer.inner)'
expect_output 'a nested class is found in its own file' 8
value classes %d 'sizeof(``outer.text)'
expect_error 'a last member of one character has no bound' 'char \[0\] has no size'

# reads FILE COMMAND...: prints whether it has, going by the time of the last access.
reads() {
	touch -a -d @1 "$1"
	"${@:2}" > stdout 2> stderr
	# With no tracefs, a script gets as far as being compiled.
	grep '\[D_' stderr
	[ "$(stat -c %X "$1")" = 1 ] && echo no || echo yes
}
gcc -O2 -g -Wl,--build-id "$SOURCE" -o large
objcopy --only-keep-debug large large.debug
objcopy --strip-debug --add-gnu-debuglink=large.debug large
if [ "$(reads large.debug cksum large.debug)" = yes ]; then
	check 'DWARF is read for args[]' \
		test "$(reads large.debug "$DTRACEFS" -c ./large -en "$SERVE { trace(args[0]); }")" = yes
	check 'and not without' \
		test "$(reads large.debug "$DTRACEFS" -c ./large -en "$SERVE { @[copyinstr(arg0), curpsinfo->pr_fname] = count(); }")" = no
else
	skip 'DWARF is read only when it is needed' 'the file system keeps no times of access'
fi

done_testing
