#!/usr/bin/env bash
# dtracefs types and -x types=FILE, on small programs that pass for this machine's vmlinux.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib.sh"

cat > first.c <<END
const char linux_banner[] = "$(sed 's/["\\]/\\&/g' /proc/version)\n";
END
cat >> first.c <<'END'
typedef unsigned long long wide_t;
enum colour { RED = -2, GREEN = 200, BLUE };
enum { UNNAMED = 77 };
enum huge { HUGE = 0x100000002 };
struct distant;
struct flags { unsigned char low : 3, middle : 4; unsigned : 5; int high : 9; };
struct gadget {
	char tag;
	long word;
	struct gadget *sibling;
	const volatile wide_t wide;
	short grid[3][5];
	union { int whole; struct { short half, other_half; }; };
	struct flags flags;
	struct distant *far, *farther;
	struct unwanted *spare_part;
	int (*callback)(struct gadget *, ...);
	enum colour colour;
	char rest[];
} gadget;
struct twin { char a; } first_twin;
struct holder_one { struct twin twin; char after; } holder_one;
enum huge huge;
struct packed_state { enum phase { IDLE, BUSY, DONE, GONE } phase : 2; } packed_state;
int unnamed = UNNAMED;
void _start(void) {}
END
cat > second.c <<'END'
struct distant { int x, y; } distant;
struct unwanted { int z[9]; } unwanted;
struct twin { int a[10]; } second_twin;
struct holder_two { struct twin twin; char after; } holder_two;
END

# build FILE COMPILER...
build() {
	"${@:2}" -static -nostdlib -Wl,--build-id=none first.c second.c -o "$1"
}

# ask FILE EXPRESSION...
ask() {
	local program='' expression
	for expression in "${@:2}"; do program+="printf(\"%d \", $expression); "; done
	run -x types="$1" -qn "BEGIN { $program exit(0); }"
}

layout=('sizeof (struct gadget)' 'offsetof(struct gadget, '{word,wide,other_half,colour,rest}')')
bits='BEGIN { this->p = (struct flags *)alloca(4); *(uint32_t *)this->p = 0x1ff07b;
	printf("%d %d %d\n", this->p->low, this->p->middle, this->p->high); exit(0); }'
for flags in -gdwarf-{2,4,5} '-g -gz' '-gdwarf-4 -fdebug-types-section'; do
	# shellcheck disable=SC2086
	build vmlinux gcc $flags
	ask vmlinux "${layout[@]}"
	expect_output "a vmlinux gives its layouts, with $flags" '112 8 24 66 104 108'
	run -x types=vmlinux -qn "$bits"
	expect_output 'and its bit-fields' '3 15 -1'
done

build vmlinux gcc -g
run types vmlinux -o all.btf
ask all.btf "${layout[@]}"
expect_output 'so does the file that is made from it' '112 8 24 66 104 108'
ask all.btf RED GREEN BLUE UNNAMED HUGE 'sizeof (wide_t)' 'sizeof (((struct gadget *)0)->grid[0])'
expect_output 'with enums, typedefs and arrays' '-2 200 201 77 4294967298 8 10'
run -x types=all.btf -qn 'BEGIN { this->p = (struct gadget *)alloca(200); this->p->whole = 1; print(this->p); exit(0); }'
check 'print() calls a member with no tag by its keyword' grep -q '^ *(union) {$' stdout
run -x types=all.btf -qn 'struct packed_state s; BEGIN { s.phase = GONE;
	printf("%s %s %s", enumname((enum colour)-2), enumname((enum huge)HUGE), enumname(s.phase)); exit(0); }'
expect_output "enumname() knows the kernel's enums, also in a bit-field" 'RED HUGE GONE'
ask all.btf 'sizeof (*((struct gadget *)0)->far)'
expect_output 'a struct that one unit only declares is found in another' 8
ask all.btf 'offsetof(struct holder_one, after)' 'offsetof(struct holder_two, after)'
expect_output 'two structs of one name stay apart' '1 40'

for target in armv7-linux-gnueabihf powerpc-linux-gnu; do
	build $target clang --target=$target -fuse-ld=lld -g
	run types $target -o $target.btf
	ask $target.btf "${layout[@]}"
	expect_output "the layouts of $target are its own" '88 4 16 58 80 84'
done

echo 'BEGIN { trace(((struct gadget *)0)->far->y); }' > script.d
run types vmlinux -s script.d -o small.btf
ask small.btf "${layout[@]}" 'sizeof (*((struct gadget *)0)->far)'
expect_output 'with -s, what the script reaches is whole' '112 8 24 66 104 108 8'
ask small.btf 'sizeof (struct holder_one)'
expect_error 'the rest is left out, and the error says how to get it' 'dtracefs types VMLINUX -s SCRIPT -o FILE.*-x types=FILE'
ask small.btf 'sizeof (*((struct gadget *)0)->spare_part)'
check 'a struct that is only pointed to has no size' test "$status" = 1
run types all.btf -s script.d -o again.btf
check 'a file can be cut down later' cmp small.btf again.btf

objcopy --add-section .BTF=all.btf --strip-debug vmlinux with-btf
ask with-btf "${layout[0]}"
expect_output "a vmlinux's own BTF serves too" 112

sed -i '1s/"Linux/"Other/' first.c
build other gcc -g
run types other -o other.btf
ask other.btf 1
expect_error 'another banner is refused' 'other.btf is from another build'
if grep -qa GNU /sys/kernel/notes 2> /dev/null; then
	sed -i '1s/"Other/"Linux/' first.c
	gcc -g -static -nostdlib -Wl,--build-id=0x12345678 first.c second.c -o other
	ask other 1
	expect_error 'so is another build id, whatever the banner' 'its build id is 12345678'
else
	skip 'so is another build id, whatever the banner' 'this kernel shows none'
fi

refuses() {
	run types "$2" -o out.btf
	expect_error "$1 is refused" "$3"
}
strip -g -o no-debug vmlinux
refuses 'a vmlinux with no types' no-debug 'neither BTF nor DWARF'
refuses 'a file of another kind' first.c 'neither BTF nor a vmlinux'
gcc -g -c first.c
refuses 'an object file' first.o 'not a vmlinux'
gcc -g -static -nostdlib -Wl,--build-id=none,-e,0 second.c -o nameless
refuses 'a program that names no build' nameless 'neither a build id nor a linux_banner'
head -c 300 all.btf > cut.btf
refuses 'BTF that is cut short' cut.btf 'damaged, cut short'
refuses 'a missing file' missing 'cannot read missing'
check 'and none of those writes a file' test ! -e out.btf
run types vmlinux -o vmlinux
expect_error 'the input is not overwritten' 'would overwrite vmlinux'
run types vmlinux
expect_error '-o is needed' 'needs -o FILE' 2
run types --help
check 'its help fits a screen' fits_one_screen stdout

damage_does_no_harm() {
	local seed file size
	for ((seed = 1; seed <= ${MANGLED_RUNS:-40}; seed++)); do
		for file in all.btf vmlinux; do
			RANDOM=$seed
			cp $file mangled
			size=$(wc -c < mangled)
			# A vmlinux ends with its DWARF and its tables.
			for _ in 1 2 3; do
				printf '%b' "\\0$((RANDOM % 4))$((RANDOM % 8))" |
					dd of=mangled bs=1 seek=$((size - 1 - RANDOM % (size < 4000 ? size : 4000))) conv=notrunc status=none
			done
			run -x types=mangled -qn 'BEGIN { print(*(struct gadget *)alloca(200)); } BEGIN { exit(0); }'
			if [ "$status" -gt 1 ] || grep -qE 'Sanitizer|runtime error' stderr; then
				echo "seed $seed of $file" && return 1
			fi
		done
	done
}
check 'damaged files do no harm' damage_does_no_harm

done_testing
