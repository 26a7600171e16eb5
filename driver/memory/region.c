// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "region.h"

#include <rdma/ib_umem.h>

#include "../compat.h"
#include "barrier.h"
#include "pager.h"

static struct rove_region *alloc_region(struct ib_pd *pd, int access, u64 iova,
					u64 length)
{
	struct rove_region *region =
		kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);

	if (region)
		region->key = (struct rove_key){ .pd = pd,
						 .access = access,
						 .iova = iova,
						 .length = length };
	return region;
}

struct rove_region *rove_new_region(struct ib_pd *pd, u64 length, u64 iova,
				    int access)
{
	struct rove_region *region;

	if (access & ROVE_ACCESS_FLUSH_ALIAS)
		access |= ROVE_ACCESS_FLUSH_GLOBAL;
	region = alloc_region(pd, access, access & IB_ZERO_BASED ? 0 : iova,
			      length);
	if (!region)
		return ERR_PTR(-ENOMEM);
	region->ib.iova = iova;
	region->ib.length = length;
	return region;
}

struct ib_mr *rove_discard_region(struct rove_region *region, int err)
{
	if (!region->has_lost_memory) {
		if (region->pager)
			rove_close_pager(region->pager);
		kvfree(region->pages);
		ib_umem_release(region->umem);
	}
	kvfree_rcu(region, rcu);
	return ERR_PTR(err);
}

struct ib_mr *rove_publish_region(struct rove_keys *keys,
				  struct rove_region *region)
{
	int err = rove_add_key(keys, &region->key);

	if (err)
		return rove_discard_region(region, err);
	region->ib.lkey = region->ib.rkey = region->key.value;
	return &region->ib;
}

static void **alloc_page_list(size_t count)
{
	return kvmalloc_array(count, sizeof(void *),
			      GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
}

static int pin(struct rove_region *region, struct ib_device *device, u64 start)
{
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t i = 0;

	/* This charges the pages to RLIMIT_MEMLOCK. */
	umem = ib_umem_get_va(device, start, region->key.length,
			      region->key.access);
	if (IS_ERR(umem))
		return rove_refuse(device, PTR_ERR(umem),
				   "reg_mr: RLIMIT_MEMLOCK, or the pages");
	region->umem = umem;

	region->pages = alloc_page_list(ib_umem_num_pages(umem));
	if (!region->pages)
		return -ENOMEM;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		region->pages[i++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

static int page_on_demand(struct rove_region *region, u64 start)
{
	const struct rove_key *key = &region->key;
	const bool is_implicit = key->length == U64_MAX;
	struct rove_pager *pager;

	if (is_implicit &&
	    (start || key->iova || key->access & IB_ACCESS_HUGETLB))
		return rove_refuse(
			key->pd->device, -EINVAL,
			"reg_mr: an implicit region's address or flags");
	if (!is_implicit &&
	    (start + key->length < start || start + key->length > ULONG_MAX))
		return rove_refuse(key->pd->device, -EINVAL, "reg_mr: length");

	pager = rove_open_pager(start, key->length);
	if (IS_ERR(pager))
		return PTR_ERR(pager);
	region->pager = pager;
	return 0;
}

int rove_back_region(struct rove_region *region, u64 start)
{
	struct rove_key *key = &region->key;

	if (!key->length || key->iova + key->length - 1 < key->iova)
		return rove_refuse(key->pd->device, -EINVAL, "reg_mr: length");
	key->position = offset_in_page(start);
	if (key->access & IB_ACCESS_ON_DEMAND)
		return page_on_demand(region, start);
	return pin(region, key->pd->device, start);
}

struct ib_mr *rove_user_region(struct rove_keys *keys, struct ib_pd *pd,
			       u64 start, u64 length, u64 iova, int access)
{
	struct rove_region *region = rove_new_region(pd, length, iova, access);
	int err;

	if (IS_ERR(region))
		return ERR_CAST(region);
	err = rove_back_region(region, start);
	return err ? rove_discard_region(region, err) :
		     rove_publish_region(keys, region);
}

struct ib_mr *rove_device_region(struct rove_keys *keys, struct ib_pd *pd,
				 void *bytes, u64 length, int access)
{
	struct rove_region *region = rove_new_region(pd, length, 0, access);
	const size_t offset = offset_in_page(bytes);
	size_t i = PFN_UP(offset + length);

	if (IS_ERR(region))
		return ERR_CAST(region);
	region->key.position = offset;
	region->pages = alloc_page_list(i);
	if (!region->pages)
		return rove_discard_region(region, -ENOMEM);
	while (i--)
		region->pages[i] = bytes - offset + i * PAGE_SIZE;
	return rove_publish_region(keys, region);
}

struct ib_mr *rove_kernel_region(struct rove_keys *keys, struct ib_pd *pd,
				 int access)
{
	struct rove_region *region;

	/* A peer could name any address of the kernel's, or none. */
	if (access & (ROVE_REMOTE_ACCESS | IB_ACCESS_MW_BIND))
		return ERR_PTR(rove_refuse(pd->device, -EOPNOTSUPP,
					   "get_dma_mr: remote access"));

	region = alloc_region(pd, access, 0, U64_MAX);
	return region ? rove_publish_region(keys, region) : ERR_PTR(-ENOMEM);
}

int rove_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	struct rove_region *region = to_rove_region(mr);

	if (!region->has_lost_key) {
		if (atomic_cmpxchg(&region->windows, 0, -1))
			return rove_refuse(mr->device, -EBUSY,
					   "dereg_mr: a window is bound");
		rove_remove_key(&region->key);
	}
	rove_await_accesses();
	rove_discard_region(region, 0);
	return 0;
}

int rove_fill_stat_mr_entry(struct sk_buff *message, struct ib_mr *mr)
{
	static const char *const names[ROVE_PAGER_COUNTERS] = {
		[ROVE_FAULTED_PAGES] = "page_faults",
		[ROVE_FAULTS] = "page_faults_handled",
		[ROVE_INVALIDATED_PAGES] = "page_invalidations",
		[ROVE_INVALIDATIONS] = "page_invalidations_handled",
		[ROVE_PREFETCHED_PAGES] = "page_prefetch",
	};
	const struct rove_pager *pager = to_rove_region(mr)->pager;
	struct nlattr *table;
	int i;

	if (!pager)
		return 0;

	/* On failure, the core cancels the whole entry. */
	table = nla_nest_start(message, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;
	for (i = 0; i < ROVE_PAGER_COUNTERS; i++)
		if (rdma_nl_stat_hwcounter_entry(
			    message, names[i],
			    atomic64_read(&pager->counters[i])))
			return -EMSGSIZE;
	nla_nest_end(message, table);
	return 0;
}
