# SPDX-License-Identifier: GPL-2.0
# The core of the CFI unwinder as host programs. "make check" runs the tests.

O ?= .
root := ../../..
vpath %.c $(root)/kernel/unwind

CFLAGS ?= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
override CFLAGS += -Wall -fno-strict-aliasing -DCONFIG_STACK_UNWIND
override CFLAGS += -Iinclude -I$(root)/tools/include -I$(root)/kernel/unwind

core := eh_frame rows rule search table expr step walk machine
tests := test_main assembler test_records test_rows test_table test_expr test_step
headers := $(wildcard *.h include/*/*.h $(root)/kernel/unwind/*.h \
		      $(root)/include/linux/unwind*.h)

all: $(O)/unwind-dump $(O)/unwind-test

check: $(O)/unwind-test
	$<

$(O)/unwind-dump: $(patsubst %,$(O)/%.o,dump $(core))
	$(CC) $(CFLAGS) -o $@ $^ -lelf

$(O)/unwind-test: $(patsubst %,$(O)/%.o,$(tests) $(core))
	$(CC) $(CFLAGS) -o $@ $^

$(O)/%.o: %.c $(headers)
	$(CC) $(CFLAGS) -c -o $@ $<

clean:
	$(RM) $(O)/*.o $(O)/unwind-dump $(O)/unwind-test

.PHONY: all check clean
