/* vectors.c - functions whose first instruction takes no uprobe, like some of libm's. */

#ifdef __x86_64__
#define FUNCTION(name, first)                                                            \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ": " first \
		"\nret\n.size " #name ", . - " #name)

FUNCTION(vector_bits, "vmovq %xmm0, %rsi");
FUNCTION(vector_to_r9, "vmovq %xmm0, %r9");
/* Few processors have this one, so it is not called. */
FUNCTION(vector_fused, "vfmaddsd %xmm2, %xmm1, %xmm0, %xmm0");

void vector_bits(long first, long second);
void vector_to_r9(long first, long second);
#endif

int main(void)
{
#ifdef __x86_64__
	vector_bits(7, 0);
	vector_to_r9(8, 9);
#endif
	return 0;
}
