// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Plays a libibverbs whose layout no release has had. The glue must measure
 * one that keeps the rules, and decline in one line one that breaks any.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libibverbs-glue/commands.h"
#include "libibverbs-glue/layout.h"
#include "unit.h"

#define EXPORTED(type, name, parameters)                             \
	__attribute__((visibility("default"))) type name parameters; \
	type name parameters

#define FIELD(name) offsetof(struct verbs_context, name)
#define COMPAT(name) FIELD(context.ops._compat_##name)
#define PLAIN(name) FIELD(context.ops.name)
#define HIDDEN 0

#define CREATE_CQ_EX 14
#define FREE_CONTEXT 30
#define IMPORT_DM 33
#define IMPORT_MR 34
#define IMPORT_PD 35
#define POLL_CQ 41
#define POST_RECV 42
#define QUERY_PORT 46
#define UNIMPORT_DM 56
#define UNIMPORT_MR 57
#define UNIMPORT_PD 58

/* Where each slot shows. Some hidden ones are verbs that we do not know. */
static const size_t sorted_table[] = {
	HIDDEN,
	FIELD(advise_mr),
	HIDDEN,
	FIELD(alloc_dm),
	PLAIN(alloc_mw),
	FIELD(alloc_parent_domain),
	COMPAT(alloc_pd),
	FIELD(alloc_td),
	COMPAT(async_event),
	COMPAT(attach_mcast),
	PLAIN(bind_mw),
	FIELD(close_xrcd),
	COMPAT(create_ah),
	COMPAT(create_cq),
	[CREATE_CQ_EX] = HIDDEN,
	FIELD(ibv_create_flow),
	COMPAT(create_qp),
	FIELD(create_qp_ex),
	COMPAT(create_srq),
	FIELD(create_srq_ex),
	PLAIN(dealloc_mw),
	COMPAT(dealloc_pd),
	FIELD(dealloc_td),
	COMPAT(dereg_mr),
	COMPAT(destroy_ah),
	COMPAT(destroy_cq),
	COMPAT(destroy_qp),
	COMPAT(destroy_srq),
	COMPAT(detach_mcast),
	HIDDEN,
	[FREE_CONTEXT] = HIDDEN,
	FIELD(free_dm),
	FIELD(get_srq_num),
	[IMPORT_DM] = HIDDEN,
	[IMPORT_MR] = HIDDEN,
	[IMPORT_PD] = HIDDEN,
	FIELD(modify_cq),
	COMPAT(modify_qp),
	COMPAT(modify_srq),
	FIELD(open_qp),
	FIELD(open_xrcd),
	[POLL_CQ] = PLAIN(poll_cq),
	[POST_RECV] = PLAIN(post_recv),
	PLAIN(post_send),
	PLAIN(post_srq_recv),
	FIELD(query_device_ex),
	[QUERY_PORT] = HIDDEN,
	HIDDEN,
	COMPAT(query_qp),
	FIELD(query_rt_values),
	COMPAT(query_srq),
	FIELD(reg_dm_mr),
	COMPAT(reg_mr),
	PLAIN(req_notify_cq),
	COMPAT(rereg_mr),
	COMPAT(resize_cq),
	[UNIMPORT_DM] = HIDDEN,
	[UNIMPORT_MR] = HIDDEN,
	[UNIMPORT_PD] = HIDDEN,
};

static struct fake_library {
	size_t table[ARRAY_SIZE(sorted_table)];
	size_t growth;
	size_t qp_flags_offset;
	bool marks_context;
	bool counts_references;

	private_verb verbs[ARRAY_SIZE(sorted_table)];
	const struct private_driver *registered;
} library;

static struct verbs_context *known_part(void *extended)
{
	return (void *)((char *)extended + library.growth);
}

EXPORTED(void, verbs_register_driver_65, (const struct private_driver *driver))
{
	library.registered = driver;
}

EXPORTED(void *, _verbs_init_and_alloc_context,
	 (struct ibv_device * device, int fd, size_t size, size_t offset,
	  uint32_t id))
{
	char *whole = calloc(1, size);
	struct verbs_context *extended = known_part(whole + offset);

	extended->context.device = device;
	extended->context.abi_compat =
		library.marks_context ? __VERBS_ABI_IS_EXTENDED : NULL;
	extended->sz = library.growth + sizeof(*extended);
	((struct private_device *)device)->references +=
		library.counts_references;
	return whole;
}

EXPORTED(void, verbs_set_ops, (void *extended, const private_verb *verbs))
{
	for (size_t slot = 0; slot < ARRAY_SIZE(sorted_table); slot++) {
		library.verbs[slot] = verbs[slot];
		if (library.table[slot] != HIDDEN)
			memcpy((char *)known_part(extended) +
				       library.table[slot],
			       &verbs[slot], sizeof(verbs[slot]));
	}
}

EXPORTED(void, verbs_uninit_context, (void *extended))
{
}

static int call(int slot, struct ibv_context *context)
{
	return ((int (*)(struct ibv_context *))library.verbs[slot])(context);
}

int ibv_close_device(struct ibv_context *context)
{
	return call(FREE_CONTEXT, context);
}

#undef ibv_query_port
int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	return call(QUERY_PORT, context);
}

struct ibv_pd *ibv_import_pd(struct ibv_context *context, uint32_t pd_handle)
{
	call(IMPORT_PD, context);
	return NULL;
}

void ibv_unimport_pd(struct ibv_pd *pd)
{
	call(UNIMPORT_PD, pd->context);
}

struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t mr_handle)
{
	call(IMPORT_MR, pd->context);
	return NULL;
}

void ibv_unimport_mr(struct ibv_mr *mr)
{
	call(UNIMPORT_MR, mr->context);
}

EXPORTED(struct ibv_dm *, ibv_import_dm,
	 (struct ibv_context * context, uint32_t dm_handle))
{
	call(IMPORT_DM, context);
	return NULL;
}

EXPORTED(void, ibv_unimport_dm, (struct ibv_dm * dm))
{
	call(UNIMPORT_DM, dm->context);
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	const uint32_t *flags = (void *)((char *)qp + library.qp_flags_offset);

	return *flags & PRIVATE_QP_IS_EXTENDED ? (void *)qp : NULL;
}

static int init_context(struct glue_context *context)
{
	return 0;
}

static struct glue_verbs verbs;
static const struct glue_driver driver = { .name = "rove",
					   .verbs = &verbs,
					   .context_size =
						   sizeof(struct glue_context),
					   .init_context = init_context };

static int set_up(void **state)
{
	library = (struct fake_library){ .growth = 200,
					 .qp_flags_offset =
						 GLUE_LATE_BUILDERS_OFFSET + 40,
					 .marks_context = true,
					 .counts_references = true };
	memcpy(library.table, sorted_table, sizeof(sorted_table));
	return 0;
}

static int tear_down(void **state)
{
	free((void *)library.registered);
	return 0;
}

static void assert_declined(const char *part)
{
	FILE *real = stderr;
	size_t length;
	char *said;

	stderr = open_memstream(&said, &length);
	glue_register(&driver);
	fclose(stderr);
	stderr = real;

	assert_null(library.registered);
	assert_non_null(strstr(said, "rove: not in use: cannot confirm"));
	assert_non_null(strstr(said, part));
	assert_ptr_equal(strchr(said, '\n'), said + length - 1);
	free(said);
}

static void new_layout_is_measured(void **state)
{
	struct private_device device = { 0 };
	struct verbs_context *extended;

	for (size_t i = 0; i < sizeof(verbs); i++)
		((uint8_t *)&verbs)[i] =
			(uint8_t)(1 + i / sizeof(private_verb));
	glue_register(&driver);
	assert_non_null(library.registered);

	device.driver = library.registered;
	extended = known_part(library.registered->open(&device.ibv, -1, NULL));
	assert_ptr_equal(extended->advise_mr, verbs.advise_mr);
	assert_ptr_equal(extended->context.ops.post_send, verbs.post_send);
	assert_ptr_equal(extended->context.ops._compat_resize_cq,
			 verbs.resize_cq);
	assert_ptr_equal(library.verbs[CREATE_CQ_EX], verbs.create_cq_ex);
	assert_ptr_equal(library.verbs[FREE_CONTEXT], verbs.free_context);
	assert_ptr_equal(library.verbs[QUERY_PORT], verbs.query_port);
	assert_null(library.verbs[QUERY_PORT + 1]);
	assert_ptr_equal(library.verbs[IMPORT_MR], verbs.import_mr);
	assert_ptr_equal(library.verbs[UNIMPORT_PD], verbs.unimport_pd);
	assert_ptr_equal(library.verbs[IMPORT_DM], verbs.import_dm);
	glue_free_context(&extended->context);
}

static void verbs_that_the_library_lacks_are_left_out(void **state)
{
	const struct private_calls calls = {
		.alloc_context = _verbs_init_and_alloc_context,
		.set_verbs = verbs_set_ops,
		.uninit_context = verbs_uninit_context,
	};
	struct glue_layout layout;

	assert_null(glue_measure(&calls, &layout));
	assert_int_equal(layout.slots[VERB(import_dm)], -1);
	assert_int_equal(layout.slots[VERB(unimport_dm)], -1);
	assert_int_equal(layout.slots[VERB(import_mr)], IMPORT_MR);
}

static void late_builders_go_only_where_there_is_room(void **state)
{
	struct glue_late_builders late;

	memset(&late, 0x11, sizeof(late));
	for (size_t room = 0; room <= 3; room++) {
		struct glue_qp qp;
		const uintptr_t *words =
			(void *)(qp.room + GLUE_LATE_BUILDERS_OFFSET);

		memset(&qp, 0, sizeof(qp));
		tear_down(state);
		library.qp_flags_offset =
			GLUE_LATE_BUILDERS_OFFSET + room * sizeof(*words);
		glue_register(&driver);
		glue_extend_qp(&qp, &late);

		assert_non_null(ibv_qp_to_qp_ex(&qp.ibv));
		for (size_t i = 0; i <= 4; i++)
			if (i != room)
				assert_int_equal(words[i] != 0,
						 i < room && i < 2);
	}
}

static void unsorted_table_is_declined(void **state)
{
	library.table[POLL_CQ] = PLAIN(post_recv);
	library.table[POST_RECV] = PLAIN(poll_cq);
	assert_declined("table of verbs");
}

static void table_without_a_public_field_is_declined(void **state)
{
	for (size_t slot = 0; slot < ARRAY_SIZE(sorted_table); slot++) {
		if (sorted_table[slot] == HIDDEN)
			continue;
		set_up(state);
		library.table[slot] = HIDDEN;
		assert_declined("table of verbs");
	}
}

static void unmarked_context_is_declined(void **state)
{
	library.marks_context = false;
	assert_declined("context");
}

static void other_device_structure_is_declined(void **state)
{
	library.counts_references = false;
	assert_declined("device");
}

static void qp_flags_among_the_builders_are_declined(void **state)
{
	library.qp_flags_offset = offsetof(struct ibv_qp_ex, wr_abort);
	assert_declined("queue pair");
}

static void only_our_name_is_a_request(void **state)
{
	static const char *const yes[] = { "rove", "mlx5:rove", "rove;rxe",
					   "/opt/lib/librove" };
	static const char *const no[] = { "",	    "rxe",   "rover",
					  "grove",  "/rove", "/librove/librxe",
					  "librove" };

	for (size_t i = 0; i < ARRAY_SIZE(yes); i++) {
		setenv("RDMAV_DRIVERS", yes[i], 1);
		assert_true(glue_is_requested("rove"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(no); i++) {
		setenv("RDMAV_DRIVERS", no[i], 1);
		assert_false(glue_is_requested("rove"));
	}
	unsetenv("RDMAV_DRIVERS");
	assert_false(glue_is_requested("rove"));
}

#define LAYOUT_TEST(test) \
	cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest layout[] = {
		LAYOUT_TEST(new_layout_is_measured),
		LAYOUT_TEST(verbs_that_the_library_lacks_are_left_out),
		LAYOUT_TEST(late_builders_go_only_where_there_is_room),
		LAYOUT_TEST(unsorted_table_is_declined),
		LAYOUT_TEST(table_without_a_public_field_is_declined),
		LAYOUT_TEST(unmarked_context_is_declined),
		LAYOUT_TEST(other_device_structure_is_declined),
		LAYOUT_TEST(qp_flags_among_the_builders_are_declined),
		LAYOUT_TEST(only_our_name_is_a_request),
	};

	return cmocka_run_group_tests(layout, NULL, NULL);
}
