# SPDX-License-Identifier: GPL-2.0
# The core of the CFI unwinder as host programs. "make check" runs the tests, and
# "make fuzzers" builds three programs for libFuzzer.

O ?= .
CLANG ?= clang
root := ../../..
cfi := $(root)/kernel/unwind/cfi
cficheck := $(root)/tools/unwind/cficheck
vpath %.c $(addprefix $(cfi)/,dwarf compile table walk) $(cficheck)

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# As an x86 kernel is built, for the programs that are measured.
optimize := -O2 -fno-strict-overflow -fno-delete-null-pointer-checks -DMODEL_OF_X86
CFLAGS ?= $(sanitize)
common := -Wall -fno-strict-aliasing -DCONFIG_STACK_UNWIND
common += -I$(root)/tools/unwind/include -I$(root)/tools/include -I$(cfi)
override CFLAGS += -Iinclude $(common)

compiler := eh_frame rows lower set collect steps map pack write lookup
core := $(compiler) expr step fast machine oracle
tests := test_main assembler test_records test_rows test_table test_expr test_step
tests += test_fuzz fuzz_core
tests += test_user_file test_user_step user
# Some of these have the same names as the above, so they are built from their sources.
user_files := user_file.c $(wildcard $(cfi)/elf/*.c)
user := $(user_files) $(cfi)/user/step.c user_linker.c user_process.c fuzz_user.c
headers := $(wildcard *.h include/*/*.h $(cfi)/*/*.h $(root)/tools/unwind/include/*/*.h \
		      $(root)/include/linux/unwind*.h $(root)/include/linux/ustack_arch.h)

all: $(O)/unwind-dump $(O)/ustack-dump $(O)/unwind-test

check: $(O)/unwind-test
	$(O)/unwind-test

fuzzers: $(O)/fuzz-core $(O)/fuzz-cficheck $(O)/fuzz-user

$(O)/unwind-dump: $(patsubst %,$(O)/%.o,dump input targets $(core))
	$(CC) $(CFLAGS) -o $@ $^ -lelf

$(O)/unwind-walks: $(addsuffix .c,walks stacks input targets $(core)) $(headers)
	$(CC) $(optimize) -Iinclude $(common) -o $@ $(filter %.c,$^) -lelf

$(O)/orc.o: orc.c $(root)/arch/x86/kernel/unwind_orc.c $(headers)
	$(CC) $(optimize) -Wall -Wno-unused -fno-strict-aliasing -I$(root)/tools/unwind/include \
		-I$(root)/tools/include -idirafter $(root)/include \
		-idirafter $(root)/arch/x86/include -c -o $@ $<

$(O)/unwind-times: $(addsuffix .c,times stacks input targets $(core)) $(O)/orc.o $(headers)
	$(CC) $(optimize) -mclflushopt -Iinclude $(common) -o $@ $(filter %.c %.o,$^) -lelf

$(O)/unwind-test: $(patsubst %,$(O)/%.o,$(tests) $(core))
	$(CC) $(CFLAGS) -o $@ $^

$(O)/user.o: $(user) $(headers)
	$(CC) $(CFLAGS) -r -o $@ $(filter %.c,$^)

$(O)/ustack-dump: user_dump.c $(user_files) $(addsuffix .c,$(compiler)) $(headers)
	$(CC) $(optimize) -Iinclude $(common) -o $@ $(filter %.c,$^)

$(O)/decode-insns: decode_insns.c $(addprefix $(cficheck)/,encoding.c arm64.c mips.c) \
		   $(wildcard $(cficheck)/*.h) $(headers)
	$(CC) $(sanitize) -I$(cficheck) $(common) -idirafter $(root)/include -o $@ $(filter %.c,$^)

$(O)/%.o: %.c $(headers)
	$(CC) $(CFLAGS) -c -o $@ $<

$(O)/fuzz-core: $(addsuffix .c,fuzz_core $(core)) $(headers)
	$(CLANG) $(sanitize) -fsanitize=fuzzer -Iinclude $(common) -o $@ $(filter %.c,$^)

$(O)/fuzz-cficheck: $(addsuffix .c,fuzz_cficheck $(compiler)) $(headers) \
		    $(filter-out %/main.c,$(wildcard $(cficheck)/*.[ch]))
	$(CLANG) $(sanitize) -fsanitize=fuzzer -I$(cficheck) $(common) \
		-idirafter $(root)/include -o $@ $(filter %.c,$^) -lelf

$(O)/fuzz-user: $(user) $(addsuffix .c,$(compiler)) $(headers)
	$(CLANG) $(sanitize) -fsanitize=fuzzer -DWITH_LIBFUZZER -Iinclude $(common) \
		-o $@ $(filter %.c,$^)

clean:
	$(RM) $(O)/*.o $(addprefix $(O)/,unwind-dump unwind-test unwind-walks unwind-times)
	$(RM) $(addprefix $(O)/,decode-insns fuzz-core fuzz-cficheck fuzz-user ustack-dump)

.PHONY: all check fuzzers clean
