#!/usr/bin/env bash
# The subroutines for strings, paths, numbers, addresses and JSON.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# gives EXPECTED EXPRESSION [STATEMENTS]: the string's value, where NULL is shown as such.
gives() {
	run -qn "BEGIN { ${3:-} this->s = $2;
		printf(\"<%s>\", this->s == NULL ? \"NULL\" : this->s); exit(0); }"
	expect_output "$2 is <$1>" "<$1>"
}

gives cde 'substr("abcdefg", 2, 3)'
gives fg 'substr("abcdefg", -2)'
gives cd 'substr("abcdefg", 2, -3)'
gives a 'substr("abc", -5, 3)'
gives '' 'substr("abc", 2147483647, 2147483647)'
gives b/c 'strchr("a/b/c", 98)'
gives /c 'strrchr("a/b/c", 47)'
gives NULL 'strstr("haystack", "needle")'
gives 4 'lltostr(index("abcabc", "b", 2))'
gives -1 'lltostr(index("abc", "c", 9))'
gives 3 'lltostr(index("abc", "", 9))'
gives 1 'lltostr(rindex("abcabc", "b", 3))'
gives -1 'lltostr(rindex("a", "abc"))'
gives 'ÉTé-1' 'toupper("Été-1")'
gives 'az@[' 'tolower("AZ@[")'
gives b 'strtok(NULL, ",")' 'strtok(",a,,b,", ",");'
gives NULL 'strtok(NULL, ",")' 'strtok("a,", ",");'
gives -9223372036854775808 'lltostr((int64_t)1 << 63)'
gives 0xff 'lltostr(255, 16)'
gives 017 'lltostr(15, 8)'
gives -31 'lltostr(strtoll(" -1fz", 16))'
gives c 'basename("/a/b/c//")'
gives / 'dirname("//a")'
gives . 'dirname("")'
gives ../c 'cleanpath("a/../../b/.././/c/")'
gives /x 'cleanpath("/../x")'
gives 0x3412 'lltostr(htons(0x1234), 16)'
gives 0x807060504030201 'lltostr(ntohll(0x0102030405060708), 16)'
gives 259 'lltostr(getmajor(259 << 20 | 7))'
gives 10.0.0.1 'inet_ntoa((void *)p)' 'p = (uint32_t *)alloca(4); *p = htonl(0x0a000001);'
gives fe80::1 'inet_ntop(10, p)' 'p = (uint8_t *)alloca(16); p[0] = 0xfe; p[1] = 0x80; p[15] = 1;'
gives 00:00:00:00:00:ab 'link_ntop(1, p)' 'p = (uint8_t *)alloca(6); p[5] = 0xab;'

document='j = "{\"a\": {\"s\": \"}\\\"\", \"b\": [1, {\"c\": true}, -2.5e3]}, \"cut\": [12";'
gives true 'json(j, "a.b[1].c")' "$document"
gives -2.5e3 'json(j, "a.b[2]")' "$document"
gives '}\"' 'json(j, "a.s")' "$document"
gives '{"c": true}' 'json(j, "a.b[1]")' "$document"
gives NULL 'json(j, "a.b[3]")' "$document"
gives NULL 'json(j, "cut[0]")' "$document"

run -x strsize=5 -qn 'BEGIN { printf("%s %s %s %d", strjoin("abc", "def"), lltostr(123456),
	probename, strlen("abcdefg")); exit(0); }'
expect_output 'strsize bounds every string, with its NUL' 'abcd 1234 BEGI 4'

run -qn 'BEGIN { base = 37; trace(lltostr(1, base)); } BEGIN { exit(0); }'
expect_message 'a base past 36 is a fault' 'illegal operation'

run -qn 'BEGIN { trace(rand() != rand() || rand() != rand()); exit(0); }'
expect_output 'rand() varies' 1

done_testing
