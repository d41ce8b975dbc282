#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# workloads NAME TICKS: keep one of Debian's programs busy, in the current folder, for at least
# so many hundredths of a second of CPU time.

fibonacci() {
	if (($1 < 2)); then
		sum=$((sum + $1))
	else
		fibonacci $(($1 - 1))
		fibonacci $(($1 - 2))
	fi
}

run_bash() {
	local -A seen
	local sum=0 word

	fibonacci 10
	for word in {a..z}{1..9}; do
		[[ $word =~ ^[a-m] ]] && seen[${word^^}]=${word/[0-9]/x}
		printf -v sum '%08d %s' "${#seen[@]}" "$word"
	done
	sum=$(printf %s "${!seen[@]}")
}

run_coreutils() {
	seq 12000 | shuf --random-source=/usr/bin/bash >numbers
	sort -n numbers | uniq -c | tr 0-9 a-j | base64 | sha256sum
	sort --parallel=2 numbers | wc
	ls -lR /usr/bin
}

run_mawk() {
	mawk 'function depth(n) { return n ? depth(n - 1) + 1 : 0 }
	BEGIN {
		for (i = 0; i < 12000; i++) {
			text = sprintf("%d %g", i, sqrt(i))
			gsub(/[1-5]+/, "<&>", text)
			seen[text] = split(text, parts) + depth(i % 9)
		}
	}'
}

run_python() {
	python3 -S -c '
import _thread, re, time
def work(done):
    words = sorted(map(lambda n: f"{n ** 3:x}-{time.monotonic()}", range(6000)),
                   key=lambda word: word[::-1])
    repr({word: re.sub("[a-f]", lambda found: found[0].upper(), word) for word in words})
    done.release()
done = _thread.allocate_lock()
for start in work, lambda lock: _thread.start_new_thread(work, (lock,)):
    done.acquire()
    start(done)
done.acquire()'
}

# ninja is written in C++. It reads a file in a frame that is larger than a sample's copy of
# the stack, so the file is small.
run_ninja() {
	[ -e build.ninja ] || mawk 'BEGIN {
		printf "build f1: phony\nrule copy\n  command = cp"
		for (i = 0; i < 100; i++)
			printf " $in $out"
		for (i = 2; i < 500; i++)
			printf "\nbuild f%d: copy f%d", i, i / 2
		print ""
	}' >build.ninja
	ninja -n -v
	ninja -t compdb
}

for ((ticks = 0; ticks < $2; ticks = stat[13] + stat[14] + stat[15] + stat[16])); do
	"run_$1" >/dev/null
	read -ra stat </proc/$$/stat
done
