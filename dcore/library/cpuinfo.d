/* A CPU. */

typedef struct cpuinfo {
	processorid_t cpu_id;
	psetid_t cpu_pset;
	chipid_t cpu_chip;
	lgrp_id_t cpu_lgrp;
} cpuinfo_t;

translator cpuinfo_t < processorid_t processor > {
	cpu_id = processor;
};

inline cpuinfo_t *curcpu = xlate<cpuinfo_t *>(cpu);
