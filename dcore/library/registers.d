/* The registers that the current thread had when it entered the kernel. */

inline uint64_t uregs[int number] =
    ((ulong_t *)((uintptr_t)curthread->stack + (uintptr_t)&`__user_registers_offset))
    [__constant_index(number)];
