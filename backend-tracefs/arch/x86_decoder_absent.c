/* x86_decoder_absent.c - what a build without Zydis can still tell of an instruction. */
#include <string.h>

#include "backend-tracefs/arch/x86_decoder.h"
#include "dcore/base/alloc.h"

enum {
	TWO_BYTES = 0x0f
};

bool x86_decode(UNUSED struct code_cursor *cursor, UNUSED struct instruction *instruction)
{
	return false;
}

static bool is_plain_prefix(uint8_t byte)
{
	return byte >> 4 == 4 || (byte >= 0x64 && byte <= 0x67) || byte == 0xf2 || byte == 0xf3;
}

/* Errs towards no: every vector instruction and every string instruction is refused. */
bool x86_can_probe(struct code_cursor *cursor)
{
	static const uint8_t unsure[] = { 0xc4, 0xc5, 0x8f, 0xa4, 0xa5, 0xa6, 0xa7,
					  0xaa, 0xab, 0xac, 0xad, 0xae, 0xaf };
	static const uint8_t system_calls[] = { 0x05, 0x34 };
	const uint8_t *at = cursor->bytes, *end = at + cursor->size;

	while (at < end && is_plain_prefix(*at))
		at++;
	if (at == end)
		return false;
	if (*at == TWO_BYTES)
		return at + 1 < end && !memchr(system_calls, at[1], sizeof(system_calls));
	return !x86_prefix_is_refused(*at) && !x86_opcode_is_refused(*at) &&
	       !memchr(unsure, *at, sizeof(unsure));
}

const char *x86_lacks_decoder(void)
{
	return "this static build has no x86 decoder (Zydis), which finding a function's "
	       "instructions needs: name the pid provider's entry or return, or use the ordinary "
	       "build";
}
