#!/usr/bin/env bash
# The manual's examples that need no kernel. t/long/t2100-manual.sh runs the others.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/docs.bash
. "$TESTS/docs.bash"

extract_examples
prepare_examples
ln -s "$DTRACEFS" bin/dtracefs
echo 'int main(void) { return 0; }' | gcc -xc -c - -o shop.o
for example in found/*.sh; do
	needs_kernel "$example" || check_example "$example"
done
check "the tutorial's output is compared" grep -q "hello, 42" found/*.expected

broken_links() {
	local page link
	for page in "$PROJECT"/{*.md,docs/*.md,docs/*/*.md}; do
		while read -r link; do
			[ -e "$(dirname "$page")/$link" ] || echo "$page: $link"
		done < <(grep -oP '^(?!    ).*' "$page" | sed 's/\x60[^\x60]*\x60//g' | grep -oP '\]\(\K(?!http)[^)#]+')
	done
}

check 'every link leads to a file' diff /dev/null <(broken_links)
done_testing
