/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the fuzzers share: an input that is read as a script for two nodes. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "node.h"

/* Past its end, the input reads as zeros. */
bool has_input(void);
u32 take_number(u32 bytes);
void take_bytes(void *bytes, size_t size);

/* Opens the nodes as the input's first bytes say. */
void start_script(const u8 *input, size_t size);
/* Builds any packet for the node, with a PSN near this one. */
void deliver_from_script(struct node *node, u32 psn);
/* The same, but well formed, and with keys and SRQs that are often right. */
void request_from_script(struct node *node);
/* Posts a receive request that may or may not be sound. */
void receive_from_script(struct node *node);
/* Lets time pass, or changes how the host behaves. */
void disturb_from_script(void);

/* Of each node and side, since the script began. */
extern u32 completions[2][2];

int LLVMFuzzerTestOneInput(const u8 *input, size_t size);

#endif
