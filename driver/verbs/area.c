// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Not vmalloc(): newer kernels free what a failed call had got only later, in a
 * worker. Until then the cgroup is full, and its next page fault kills.
 */
#include "area.h"

#include <linux/mm.h>
#include <linux/vmalloc.h>

#define CHARGED (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN)

static void *map_new_pages(size_t count)
{
	struct page **pages =
		kvmalloc_array(count, sizeof(struct page *), GFP_KERNEL);
	void *bytes = NULL;
	size_t got = 0;

	if (!pages)
		return NULL;
	while (got < count &&
	       (pages[got] = alloc_page(CHARGED | __GFP_RETRY_MAYFAIL))) {
		got++;
		cond_resched();
	}
	if (got == count)
		bytes = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	while (!bytes && got)
		put_page(pages[--got]);
	kvfree(pages);
	return bytes;
}

void *rove_alloc_bytes(size_t size)
{
	if (size < PAGE_SIZE)
		return kmalloc(size, CHARGED);
	if (size == PAGE_SIZE)
		return (void *)__get_free_page(CHARGED | __GFP_RETRY_MAYFAIL);
	return map_new_pages(PFN_UP(size));
}

static struct page *page_at(const void *bytes)
{
	return is_vmalloc_addr(bytes) ? vmalloc_to_page(bytes) :
					virt_to_page(bytes);
}

void rove_free_bytes(void *bytes, size_t size)
{
	size_t offset;

	if (!bytes || size < PAGE_SIZE) {
		kfree(bytes);
		return;
	}
	/* A page that a program has mapped lives on. */
	for (offset = 0; offset < size; offset += PAGE_SIZE) {
		put_page(page_at(bytes + offset));
		cond_resched();
	}
	if (size > PAGE_SIZE)
		vunmap(bytes);
}

static void free_area(struct rove_area *area)
{
	rove_free_bytes(area->bytes, area->location.size);
	kfree(area);
}

struct rove_area *rove_create_area(struct ib_ucontext *context, size_t size)
{
	struct rove_area *area = kzalloc(sizeof(*area), GFP_KERNEL_ACCOUNT);
	int err;

	if (!area)
		return ERR_PTR(-ENOMEM);
	area->location.size = PAGE_ALIGN(size);
	area->bytes = rove_alloc_bytes(area->location.size);
	err = area->bytes ? 0 : -ENOMEM;
	if (!err && context)
		err = rdma_user_mmap_entry_insert(context, &area->mapping,
						  area->location.size);
	if (err) {
		free_area(area);
		return ERR_PTR(err);
	}
	area->location.offset = rdma_user_mmap_get_offset(&area->mapping);
	area->is_users = context;
	return area;
}

void rove_destroy_area(struct rove_area *area)
{
	if (area->is_users)
		rdma_user_mmap_entry_remove(&area->mapping);
	else
		free_area(area);
}

static int insert_pages(struct rove_area *area, struct vm_area_struct *vma)
{
	size_t offset;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	for (offset = 0; !err && offset < area->location.size;
	     offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     page_at(area->bytes + offset));
	return err;
}

int rove_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	/* This also checks that the lengths agree. */
	struct rdma_user_mmap_entry *mapping =
		rdma_user_mmap_entry_get(context, vma);
	int err;

	if (!mapping)
		return -EINVAL;
	err = insert_pages(container_of(mapping, struct rove_area, mapping),
			   vma);
	rdma_user_mmap_entry_put(mapping);
	return err;
}

void rove_mmap_free(struct rdma_user_mmap_entry *mapping)
{
	free_area(container_of(mapping, struct rove_area, mapping));
}
