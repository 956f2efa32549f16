#!/usr/bin/env bash
# Traced text stays text to a shell and to a terminal.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# Text that is read from memory counts as traced.
traced() {
	echo "p = alloca(64); bcopy(\"$1\", p, sizeof(\"$1\")); t = stringof(p);"
}

# shellcheck disable=SC2016 # the text must not be expanded, here or later
awkward='a  *; echo $(echo b) `echo c` '\'
# shellcheck disable=SC2016
for place in '%s' '\"%s\"' "'%s'" '\"$(printf %%s %s)\"'; do
	run -wqn "BEGIN { $(traced "$awkward") system(\"printf '[%%s]' $place\", t); exit(0); }"
	expect_exactly "system() passes one word at $place" <<< "[$awkward]"
done

run -wqn "BEGIN { $(traced 'a  b')"' system("printf %%s \"x\\%s\"", t); exit(0); }'
expect_exactly 'a backslash before the text stands for itself' <<< 'x\a  b'

run -wqn "BEGIN { $(traced 'a;b') u = strjoin(t, \"c\"); system(\"echo %s%c\", u, t[1]); exit(0); }"
expect_output 'text made from traced text is traced' 'a;bc;'

run -wqn 'BEGIN { s = strjoin("echo a; ", "echo b"); printf("first\n"); system("%s", s); exit(0); }'
expect_output "the script's own text is a command, and runs after what was printed" $'first\na\nb'

cat > show.d << EOF
BEGIN { $(traced '\033[31m\té\377')
	printf("\033[H%s|%s|%c|", "\033[J", t, t[0]); trace(t); @[t] = count(); exit(0); }
EOF
run -qs show.d
check 'a pipe gets the bytes' grep -qF $'\033[H\033[J|\033[31m\té\377|\033|\033[31m' stdout

script -qec "$DTRACEFS -qs show.d" /dev/null > stdout < /dev/null
check "a terminal gets escapes for all but the script's own" \
	grep -qF $'\033[H\033[J|\\033[31m\té\\377|\\033|\\033[31m' stdout
check 'and for keys' grep -qE '^  \\033\[31m' stdout

done_testing
