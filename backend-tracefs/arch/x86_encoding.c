#include "backend-tracefs/arch/x86_encoding.h"

#include <sys/param.h>

#include "backend-tracefs/arch/instruction_set.h"

/*
 * What follows each opcode, in rows of sixteen. A capital has a ModRM byte before its immediate.
 *
 *   .  nothing       b  1 byte        w  2 bytes       e  3 bytes       d  4 bytes
 *   M  only ModRM    z  2 or 4, by the operand's size  v  2, 4 or 8     a  an address
 *   p  it is a prefix                 -  there is no such instruction, or it is an escape
 */
static const char one_byte_operands[] = "MMMMbz--MMMMbz--"
					"MMMMbz--MMMMbz--"
					"MMMMbzp-MMMMbzp-"
					"MMMMbzp-MMMMbzp-"
					"pppppppppppppppp"
					"................"
					"---MppppzZbB...."
					"bbbbbbbbbbbbbbbb"
					"BZ-BMMMMMMMMMMMM"
					"..........-....."
					"aaaa....bz......"
					"bbbbbbbbvvvvvvvv"
					"BBw.--BZe.w..b-."
					"MMMM---.MMMMMMMM"
					"bbbbbbbbdd-b...."
					"p.pp..BZ......MM";
static const char two_byte_operands[] = "MMMM-.....-.-M.B"
					"MMMMMMMMMMMMMMMM"
					"bbbb----MMMMMMMM"
					"......-.--------"
					"MMMMMMMMMMMMMMMM"
					"MMMMMMMMMMMMMMMM"
					"MMMMMMMMMMMMMMMM"
					"BBBBMMM.MM--MMMM"
					"dddddddddddddddd"
					"MMMMMMMMMMMMMMMM"
					"...MBMMM...MBMMM"
					"MMMMMMMMMMBMMMMM"
					"MMBMBBBM........"
					"MMMMMMMMMMMMMMMM"
					"MMMMMMMMMMMMMMMM"
					"MMMMMMMMMMMMMMMM";

enum {
	ESCAPE = 0x0f,
	EVEX = 0x62,
	XOP = 0x8f,
	LONG_VEX = 0xc4,
	SHORT_VEX = 0xc5,
	INVERTED_B = 0x20,
	FIRST_XOP_MAP = 8
};

/* Past the end it gives zeros, and goes on counting. */
struct reader {
	const uint8_t *bytes;
	size_t size, done;
};

static uint8_t peek(const struct reader *reader)
{
	return reader->done < reader->size ? reader->bytes[reader->done] : 0;
}

static uint8_t take(struct reader *reader)
{
	uint8_t byte = peek(reader);

	reader->done++;
	return byte;
}

static int64_t take_signed(struct reader *reader, unsigned size)
{
	uint64_t value = 0, sign = size ? UINT64_C(1) << (8 * size - 1) : 0;

	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)take(reader) << 8 * i;
	return (value ^ sign) - sign;
}

static char vector_operands(uint8_t escape, unsigned map, uint8_t opcode)
{
	if (escape == XOP)
		return map <= FIRST_XOP_MAP + 2 ? "BMD"[map - FIRST_XOP_MAP] : '-';
	if (map == X86_0F && opcode == 0x77) /* vzeroupper */
		return '.';
	if (map == X86_0F)
		return two_byte_operands[opcode] == 'B' ? 'B' : 'M';
	if (map == X86_0F3A)
		return 'B';
	return map == X86_0F38 || (escape == EVEX && (map == 5 || map == 6)) ? 'M' : '-';
}

static char take_vector_opcode(struct reader *reader, uint8_t escape, struct x86_encoding *encoding)
{
	uint8_t first = take(reader);

	encoding->is_vector = true;
	encoding->map = escape == SHORT_VEX ? X86_0F : first & (escape == EVEX ? 0x0f : 0x1f);
	encoding->implies_66 = ((escape == SHORT_VEX ? first : take(reader)) & 3) == 1;
	reader->done += escape == EVEX;
	encoding->opcode = take(reader);
	if (encoding->rex || x86_has_prefix(encoding, 0x66) || x86_has_prefix(encoding, 0xf0) ||
	    x86_has_prefix(encoding, 0xf2) || x86_has_prefix(encoding, 0xf3))
		return '-';
	if (escape != SHORT_VEX && encoding->word_size == 8 && !(first & INVERTED_B))
		encoding->rex = X86_REX_B;
	return vector_operands(escape, encoding->map, encoding->opcode);
}

/* With 32 bits, REX is inc and dec. No compiler uses the other old forms, or 16-bit addresses. */
static char first_letter(uint8_t byte, unsigned word_size)
{
	if (word_size == 4 && (byte >> 4 == 4 || byte == 0x67))
		return byte == 0x67 ? '-' : '.';
	return one_byte_operands[byte];
}

/* Returns its letter. */
static char take_opcode(struct reader *reader, struct x86_encoding *encoding)
{
	uint8_t byte = encoding->opcode = take(reader);
	bool can_be_vector = encoding->word_size == 8 || peek(reader) >> 6 == 3;

	if ((can_be_vector && (byte == EVEX || byte == LONG_VEX || byte == SHORT_VEX)) ||
	    (byte == XOP && (peek(reader) & 0x1f) >= FIRST_XOP_MAP))
		return take_vector_opcode(reader, byte, encoding);
	if (byte != ESCAPE)
		return first_letter(byte, encoding->word_size);
	encoding->map = X86_0F;
	byte = encoding->opcode = take(reader);
	if (byte == 0x78 && (x86_has_prefix(encoding, 0x66) || x86_has_prefix(encoding, 0xf2)))
		return 'W'; /* extrq and insertq */
	if (byte != 0x38 && byte != 0x3a)
		return two_byte_operands[byte];
	encoding->map = byte == 0x38 ? X86_0F38 : X86_0F3A;
	encoding->opcode = take(reader);
	return byte == 0x38 ? 'M' : 'B';
}

static void take_modrm(struct reader *reader, struct x86_encoding *encoding)
{
	uint8_t byte = take(reader), base = byte & 7;

	encoding->mod = byte >> 6;
	encoding->reg = byte >> 3 & 7;
	encoding->rm = base;
	if (encoding->mod == 3)
		return;
	if (base == 4) {
		encoding->sib = take(reader);
		base = encoding->sib & 7;
	}
	if (encoding->mod || base == 5)
		encoding->displacement = take_signed(reader, encoding->mod == 1 ? 1 : 4);
}

static unsigned immediate_size(char letter, const struct x86_encoding *encoding)
{
	bool is_wide = encoding->rex & X86_REX_W;
	unsigned word = x86_has_prefix(encoding, 0x66) && !is_wide ? 2 : 4;

	/* Of this group, only test has one. */
	if (encoding->map == X86_ONE_BYTE && (encoding->opcode | 1) == 0xf7 && encoding->reg > 1)
		return 0;
	switch (letter | 0x20) {
	case 'b':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
		return word;
	case 'v':
		return is_wide ? 8 : word;
	case 'a':
		return x86_has_prefix(encoding, 0x67) ? 4 : encoding->word_size;
	default:
		return 0;
	}
}

/* The more that is refused, the sooner data among the code gives itself away. */
static bool is_defined(const struct x86_encoding *encoding, bool has_modrm)
{
	if (x86_has_prefix(encoding, 0xf0) && (!has_modrm || encoding->mod == 3))
		return false;
	switch (encoding->map == X86_ONE_BYTE ? encoding->opcode : 0) {
	case 0x8c:
	case 0x8e:
		return encoding->reg < 6;
	case 0x8d:
		return encoding->mod != 3;
	case 0x8f:
		return !encoding->reg;
	case 0xc6:
	case 0xc7:
		return !encoding->reg ||
		       (encoding->mod == 3 && encoding->reg == 7 && !encoding->rm);
	case 0xfe:
		return encoding->reg < 2;
	case 0xff:
		return encoding->reg != 7 &&
		       (encoding->mod != 3 || (encoding->reg != 3 && encoding->reg != 5));
	default:
		return true;
	}
}

bool x86_split(const uint8_t *bytes, size_t size, unsigned word_size, struct x86_encoding *encoding)
{
	struct reader reader = { bytes, .size = MIN(size, LONGEST_INSTRUCTION) };

	*encoding = (struct x86_encoding){ word_size, .prefixes = bytes };
	while (first_letter(peek(&reader), word_size) == 'p') {
		uint8_t prefix = take(&reader);

		encoding->rex = prefix >> 4 == 4 ? prefix : 0;
	}
	encoding->prefix_count = reader.done;

	char letter = take_opcode(&reader, encoding);
	bool has_modrm = letter >= 'A' && letter <= 'Z';

	if (has_modrm)
		take_modrm(&reader, encoding);
	encoding->immediate = take_signed(&reader, immediate_size(letter, encoding));
	encoding->length = reader.done;
	return letter != '-' && reader.done <= reader.size && is_defined(encoding, has_modrm);
}
