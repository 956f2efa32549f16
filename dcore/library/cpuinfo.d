/* A CPU. */

typedef struct cpuinfo {
	processorid_t cpu_id;
	psetid_t cpu_pset;
	chipid_t cpu_chip;
	lgrp_id_t cpu_lgrp;
} cpuinfo_t;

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
