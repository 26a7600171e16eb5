/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the kernel client does to the program's memory. */
#ifndef TEST_CLIENT_H
#define TEST_CLIENT_H

#define CLIENT_GREETING_SIZE 100
#define CLIENT_IMMEDIATE 0x01020304

/* It reads this much from the start, and writes it right behind. */
#define CLIENT_COPY_SIZE 5000

/* It adds to this word, and then swaps if it holds just the addend. */
#define CLIENT_WORD_AT 16384
#define CLIENT_ADDEND 5
#define CLIENT_SWAP 9

/*
 * It registers this much, in scattered pages. Its last SEND is of the first
 * bytes there, unless the greeting has invalidated the key; else it does so.
 */
#define CLIENT_IOVA 0x12340064
#define CLIENT_GRANT_SIZE 10000

#endif
