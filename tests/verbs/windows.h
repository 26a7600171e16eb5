/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests of memory windows: b grants, and a uses the grant. */
#ifndef TEST_WINDOWS_H
#define TEST_WINDOWS_H

#include "harness.h"

#define WINDOW_START 1000
#define WINDOW_SIZE 100

#define BINDABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)

/* At first for writing, in a region that has no remote rights of its own. */
extern struct ibv_mw_bind_info grant;

struct ibv_mw *open_window_on(enum ibv_mw_type type, struct options options);

static inline struct ibv_mw *open_window(enum ibv_mw_type type)
{
	return open_window_on(type, (struct options){ 0 });
}

void bind_type_1(struct ibv_mw *mw, struct ibv_mw_bind_info info);
/* Posts the grant on b. Returns the key that it asked for. */
uint32_t bind_by_request(struct ibv_mw *mw, enum ibv_wc_status status);
void invalidate(struct end *end, uint32_t rkey, enum ibv_wc_status status);
void send_invalidation(uint32_t rkey, enum ibv_wc_status status);

enum revocation {
	INVALIDATE,
	REBIND,
	DEALLOCATE,
	DEREGISTER,
	REVOCATIONS
};

/* Takes back the window's key, or that of the grant's region. */
void revoke_by(enum revocation way, struct ibv_mw *mw);

/* A WRITE to the whole of the first grant. */
void check_key(uint32_t rkey, bool works);

#endif
