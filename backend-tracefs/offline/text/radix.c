#include "backend-tracefs/offline/text/radix.h"

#include "dcore/base/alloc.h"

/* From the print formats of Linux 5.10 and 7.2. The first prefix that fits decides. */
static const struct {
	const char *prefix, *keys;
} rules[] = {
	{ "mm_filemap_", " ino " },
	{ "page_cache_", " ino " },
	{ "mm_khugepaged_collapse_file", " addr " },
	{ "set_migration_", " addr pte pmd " },
	{ "remove_migration_", " addr pte pmd " },
	{ "sched_skip_vma_numa", " numa_scan_offset vm_start vm_end " },
	{ "task_newtask", " clone_flags " },
	{ "signal_deliver", " sa_handler sa_flags " },
	{ "tmigr_", " active child_active group_active childmask groupmask migrator " },
	{ "xfs_", " ino trans " },
	{ "f2fs_direct_IO_enter", " ki_flags ki_ioprio " },
	{ "f2fs_fallocate", " mode " },
	{ "f2fs_filemap_fault", " ret " },
	{ "jbd2_write_superblock", " write_op write_flags " },
	{ "iomap_dio_invalidate_fail", " offset length " },
	{ "iomap_invalidatepage", " offset length " },
	{ "iomap_releasepage", " offset length " },
	{ "iomap_writepage", " offset length " },
	{ "io_uring_", " cflags mask addr3 " },
	{ "fscache_", " C V c f os pf pg r0 sl sz " },
	{ "netfs_", " CR R by c cln col cto f fq i ito ix l n ni prg s sz t " },
	{ "tcp_", " sock_cookie " },
	{ "fib_table_lookup", " flags " },
	{ "fib6_table_lookup", " flags " },
	{ "neigh_", " flags type update_flags " },
	{ "qdisc_", " handle parent " },
	{ "br_fdb_add", " ndm_flags nlh_flags " },
	{ "dql_stall_detected", " hist " },
	{ "get_mapping_status", " csum " },
	{ "mptcp_sendmsg_frag", " csum " },
	{ "regmap_", " reg val " },
	{ "i2c_", " a f " },
	{ "smbus_", " a c f " },
	{ "dma_alloc", " dma_addr " },
	{ "dma_free", " dma_addr " },
	{ "dma_map", " dma_addr phys_addr " },
	{ "dma_unmap", " dma_addr " },
	{ "dma_sync", " dma_addr " },
	{ "swiotlb_bounced", " dev_addr dma_mask " },
	{ "cxl_", " device dpa hpa hpa_alias0 handle related_handle head_id ld_id nibble_mask " },
	{ "read_msr", " value " },
	{ "write_msr", " value " },
	{ "rdpmc", " value " },
	{ "x86_fpu_", " xfeatures xcomp_bv " },
	{ "mce_record", " ADDR APIC CPUID IPID MISC PPIN RIP SYND TSC microcode " },
	{ "arm_event", " MIDR MPIDR " },
	{ "extlog_mem_event", " addr lsb " },
	{ "hyperv_", " addr end space vector " },
	{ "xen_", " addr cr3 desc end flags pfn " },
};

/* Names that kernels print both ways, also at the end of a longer one. */
static const char *const doubtful_keys[] = { "addr", "ino", "flags",  "mask", "reg",
					     "pfn",  "pte", "handle", "csum" };

struct radix_rule radix_rule_of(struct span event, bool is_known)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (*event.at == *rules[i].prefix && span_starts_with(event, rules[i].prefix))
			return (struct radix_rule){ .keys = rules[i].keys };
	return (struct radix_rule){ "", !is_known };
}

static bool is_listed(const char *keys, struct span key)
{
	for (const char *space = keys; *space && space[1]; space = strchr(space + 1, ' '))
		if (!strncmp(space + 1, key.at, span_length(key)) &&
		    space[1 + span_length(key)] == ' ')
			return true;
	return false;
}

enum radix radix_of(struct radix_rule rule, struct span key)
{
	for (size_t i = 0; rule.is_unknown && i < COUNT_OF(doubtful_keys); i++) {
		struct span rest = key;

		if (span_drop_suffix(&rest, doubtful_keys[i]) &&
		    (span_is_empty(rest) || span_drop_suffix(&rest, "_")))
			return RADIX_EITHER;
	}
	return is_listed(rule.keys, key) ? RADIX_HEXADECIMAL : RADIX_DECIMAL;
}
