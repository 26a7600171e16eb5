# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs verbs programs on a real kernel, in a throw-away QEMU guest."""
