# SPDX-License-Identifier: GPL-2.0
# stackfold needs only libc. "make fuzzer" builds a program for libFuzzer.

O ?= $(or $(OUTPUT),.)
CLANG ?= clang
CFLAGS ?= -O2 -g
vpath %.c $(dir $(MAKEFILE_LIST))
vpath %.h $(dir $(MAKEFILE_LIST))

common := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror
sanitize := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
core := $(filter-out main.c fuzz.c,$(notdir $(wildcard $(dir $(MAKEFILE_LIST))*.c)))
headers := $(notdir $(wildcard $(dir $(MAKEFILE_LIST))*.h))

all: $(O)/stackfold

fuzzer: $(O)/fuzz-stackfold

$(O)/stackfold: main.c $(core) $(headers)
	@mkdir -p $(@D)
	$(CC) $(common) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

$(O)/fuzz-stackfold: fuzz.c $(core) $(headers)
	@mkdir -p $(@D)
	$(CLANG) $(common) $(sanitize) -o $@ $(filter %.c,$^)

clean:
	$(RM) $(O)/stackfold $(O)/fuzz-stackfold

.PHONY: all fuzzer clean
