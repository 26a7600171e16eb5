// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dm.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "memory.h"

/* Cards copy whole words, and rdma-core's suite expects this refusal. */
#define COPY_ALIGNMENT 4

struct rove_dm {
	struct glue_dm glue;
	char *bytes;
	size_t length;
};

static struct rove_dm *to_rove_dm(struct ibv_dm *ibv)
{
	return container_of(ibv, struct rove_dm, glue.ibv);
}

static int check_copy(const struct rove_dm *dm, uint64_t offset, size_t length)
{
	if (offset > dm->length || length > dm->length - offset)
		return rove_refuse(EFAULT, "memcpy: outside the device memory");
	if ((offset | length) % COPY_ALIGNMENT)
		return rove_refuse(EINVAL, "memcpy: not in whole words");
	return 0;
}

static int copy_to(struct ibv_dm *ibv, uint64_t offset, const void *from,
		   size_t length)
{
	const struct rove_dm *dm = to_rove_dm(ibv);
	int err = check_copy(dm, offset, length);

	if (!err && length)
		memcpy(dm->bytes + offset, from, length);
	return err;
}

static int copy_from(void *to, struct ibv_dm *ibv, uint64_t offset,
		     size_t length)
{
	const struct rove_dm *dm = to_rove_dm(ibv);
	int err = check_copy(dm, offset, length);

	if (!err && length)
		memcpy(to, dm->bytes + offset, length);
	return err;
}

struct ibv_dm *rove_import_dm(struct ibv_context *context, uint32_t handle)
{
	struct rove_dm *dm = calloc(1, sizeof(*dm));
	struct rove_query_dm_answer answer;
	int err;

	if (!dm)
		return NULL;
	err = rove_query_object(context, UVERBS_OBJECT_DM, handle,
				GLUE_DATA(answer));
	if (err)
		return rove_fail(dm, err);
	dm->length = (size_t)answer.length;
	dm->bytes = mmap(NULL, dm->length, PROT_READ | PROT_WRITE, MAP_SHARED,
			 context->cmd_fd, (off_t)answer.location.offset);
	if (dm->bytes == MAP_FAILED)
		return rove_fail(dm, errno);

	dm->glue.ibv.context = context;
	dm->glue.ibv.memcpy_to_dm = copy_to;
	dm->glue.ibv.memcpy_from_dm = copy_from;
	dm->glue.ibv.comp_mask = GLUE_DM_MASK_HANDLE;
	dm->glue.handle = handle;
	return &dm->glue.ibv;
}

void rove_unimport_dm(struct ibv_dm *ibv)
{
	struct rove_dm *dm = to_rove_dm(ibv);

	munmap(dm->bytes, dm->length);
	free(dm);
}

struct ibv_dm *rove_alloc_dm(struct ibv_context *context,
			     struct ibv_alloc_dm_attr *attr)
{
	struct ibv_dm *dm;
	uint32_t handle;
	int err;

	if (attr->comp_mask)
		return rove_refuse_object(EINVAL, "alloc_dm: comp_mask");
	err = glue_alloc_dm(context, attr, &handle);
	if (err)
		return rove_fail(NULL, err);
	dm = rove_import_dm(context, handle);
	if (dm)
		return dm;
	err = errno;
	glue_free_dm(context, handle);
	return rove_fail(NULL, err);
}

int rove_free_dm(struct ibv_dm *dm)
{
	int err = glue_free_dm(dm->context, to_rove_dm(dm)->glue.handle);

	if (!err)
		rove_unimport_dm(dm);
	return err;
}

struct ibv_mr *rove_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm,
			      uint64_t offset, size_t length,
			      unsigned int access)
{
	int err = rove_encode_access(pd->context, &access);
	struct glue_mr *mr;

	if (err)
		return rove_fail(NULL, err);
	if (dm->context != pd->context)
		return rove_refuse_object(EINVAL, "reg_dm_mr: two contexts");
	mr = malloc(sizeof(*mr));
	err = mr ? glue_reg_dm_mr(pd, &to_rove_dm(dm)->glue, offset, length,
				  access, mr) :
		   ENOMEM;
	return err ? rove_fail(mr, err) : &mr->ibv;
}
