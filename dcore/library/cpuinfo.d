/* A CPU. A pointer to one is a handle, with its number in bits 32 to 55. */

typedef struct __handle_cpu {
	processorid_t cpu_id;
	psetid_t cpu_pset;
	chipid_t cpu_chip;
	lgrp_id_t cpu_lgrp;
} cpuinfo_t;

/* Any other pointer is an invalid address. */
inline processorid_t __cpu_of[cpuinfo_t *handle] =
    ((uint64_t)handle & 0xff000000ffffffffULL) == 0x7000000000000000ULL ?
    (processorid_t)((uint64_t)handle >> 32 & 0xffffff) : *(processorid_t *)NULL;

translator cpuinfo_t < cpuinfo_t *handle > {
	cpu_id = __cpu_of[handle];
	cpu_pset = xlate<cpuinfo_t>(__cpu_of[handle]).cpu_pset;
	cpu_chip = xlate<cpuinfo_t>(__cpu_of[handle]).cpu_chip;
	cpu_lgrp = xlate<cpuinfo_t>(__cpu_of[handle]).cpu_lgrp;
};

/* Linux has no processor sets: every CPU is in number 0. */
translator cpuinfo_t < processorid_t processor > {
	cpu_id = processor;
	cpu_pset = 0;
	cpu_chip = __cpu_package(processor);
	cpu_lgrp = __cpu_node(processor);
};

inline cpuinfo_t *curcpu = xlate<cpuinfo_t *>(cpu);
inline psetid_t pset = curcpu->cpu_pset;
inline chipid_t chip = curcpu->cpu_chip;
inline lgrp_id_t lgrp = curcpu->cpu_lgrp;
