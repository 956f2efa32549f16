/* x86-64's indexes of uregs[]. */

inline int R_RAX = offsetof(struct pt_regs, ax) / 8;
inline int R_RBX = offsetof(struct pt_regs, bx) / 8;
inline int R_RCX = offsetof(struct pt_regs, cx) / 8;
inline int R_RDX = offsetof(struct pt_regs, dx) / 8;
inline int R_RSI = offsetof(struct pt_regs, si) / 8;
inline int R_RDI = offsetof(struct pt_regs, di) / 8;
inline int R_RBP = offsetof(struct pt_regs, bp) / 8;
inline int R_RSP = offsetof(struct pt_regs, sp) / 8;
inline int R_RIP = offsetof(struct pt_regs, ip) / 8;
inline int R_R8 = offsetof(struct pt_regs, r8) / 8;
inline int R_R9 = offsetof(struct pt_regs, r9) / 8;
inline int R_R10 = offsetof(struct pt_regs, r10) / 8;
inline int R_R11 = offsetof(struct pt_regs, r11) / 8;
inline int R_R12 = offsetof(struct pt_regs, r12) / 8;
inline int R_R13 = offsetof(struct pt_regs, r13) / 8;
inline int R_R14 = offsetof(struct pt_regs, r14) / 8;
inline int R_R15 = offsetof(struct pt_regs, r15) / 8;
inline int R_RFL = offsetof(struct pt_regs, flags) / 8;
inline int R_CS = offsetof(struct pt_regs, cs) / 8;
inline int R_SS = offsetof(struct pt_regs, ss) / 8;
inline int R_ERR = offsetof(struct pt_regs, orig_ax) / 8;

/* A 32-bit process has its registers in the same places. */
inline int R_EAX = R_RAX;
inline int R_EBX = R_RBX;
inline int R_ECX = R_RCX;
inline int R_EDX = R_RDX;
inline int R_ESI = R_RSI;
inline int R_EDI = R_RDI;
inline int R_EBP = R_RBP;
inline int R_ESP = R_RSP;
inline int R_EIP = R_RIP;
inline int R_EFL = R_RFL;

inline int R_PC = R_RIP;
inline int R_SP = R_RSP;
inline int R_FP = R_RBP;
inline int R_PS = R_RFL;
inline int R_R0 = R_RAX;
inline int R_R1 = R_RDX;
