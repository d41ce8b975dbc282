#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make profile" runs by default: a little work for each of a few of Debian's programs.

count_in_bash() {
	local -A seen
	local word

	for word in {a..z}{100..249}; do
		seen[${word:0:2}]+=${word^^}
	done
	echo "${#seen[@]}"
}

count_in_awk() {
	mawk '{ for (i = 1; i <= NF; i++) seen[sprintf("%x", $i % 997)]++ } END { print length(seen) }'
}

for round in 1 2 3 4 5 6; do
	count_in_bash
	head -c 60000 /dev/urandom | od -An -tu2 >"words-$round"
	sort -n "words-$round" | count_in_awk
	head -c 2M /dev/urandom | cksum
done >/dev/null
