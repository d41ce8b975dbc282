// SPDX-License-Identifier: GPL-2.0
/*
 * Prove each row before it is written to .eh_frame.
 *
 * validate_branch() is made to find mistakes in ordinary code. It passes over the
 * instructions that it does not know, and stops at its first warning, so the state
 * that it leaves behind can be false. This pass walks the code again, from each
 * place where it can be entered, and works out what is really in the registers and
 * on the stack. An instruction whose row does not follow from that, on every path,
 * is marked insn->unproven and gets no rule.
 *
 * Hints are believed. Whatever is not proven before one has no effect after it.
 */
#include <stdlib.h>
#include <string.h>

#include <linux/bits.h>
#include <linux/objtool_types.h>
#include <linux/string.h>

#include <objtool/eh_values.h>
#include <objtool/warn.h>

#define ALL_REGS	(BIT(CFI_NUM_REGS) - 1)
#define SP_AND_FP	(BIT(CFI_SP) | BIT(CFI_BP))

struct path {
	struct eh_values values;
	struct symbol *func;	/* the function that it is in, or was in last */
	bool doubted;		/* it has been through code that objtool warned about */
};

/* The target of a branch, with what all the paths to it have in common. */
struct join {
	struct hlist_node hash;
	struct join *next, *next_pending;
	struct instruction *insn;
	struct path path;
	bool pending;
};

/* The code that is entered at @caller relies on how @callee returns. */
struct call {
	struct instruction *caller, *callee;
	unsigned int changes;	/* as they were when @caller was walked */
};

struct checker {
	struct objtool_file *file;
	struct call *calls;
	size_t nr_calls;
	bool first_round;

	/* Of the walk that is in progress. */
	struct instruction *entry;
	struct join *joins, *pending;
	DECLARE_HASHTABLE(join_hash, 10);
	bool new_doubt;

	/* The last row that was asked for. */
	const struct cfi_state *cfi;
	struct eh_row row;
};

static struct symbol *whole_function(struct symbol *sym)
{
	return sym && sym->pfunc ? sym->pfunc : sym;
}

static bool is_doubted(struct instruction *insn)
{
	return insn->warned || (insn_sym(insn) && whole_function(insn_sym(insn))->warned);
}

/* Say with --verbose why @insn gets no rule. */
static void explain(struct instruction *insn, const char *what, const char *why)
{
	char *place = offstr(insn->sec, insn->offset);

	WARN("%s: %s %s", place, what, why);
	free(place);
}

/* Treat @sym, with its other parts, as if objtool had warned about it. */
static void doubt(struct checker *c, struct symbol *sym, struct instruction *insn, const char *why)
{
	sym = whole_function(sym);
	if (sym ? sym->warned : insn->warned)
		return;

	if (opts.verbose)
		explain(insn, "no unwind rules:", why);
	if (sym)
		sym->warned = 1;
	else
		insn->warned = 1;
	c->new_doubt = true;
}

static const struct eh_row *row_of(struct checker *c, const struct cfi_state *cfi)
{
	if (cfi != c->cfi)
		arch_eh_row(cfi, &c->row);
	c->cfi = cfi;
	return &c->row;
}

/* Alternatives share their rows, and a row holds until the next. */
static const struct cfi_state *state_in_effect(struct instruction *insn)
{
	struct alt_group *group = insn->alt_group;
	struct alt_group *orig;
	long i;

	if (!group)
		return insn->cfi;

	orig = group->orig_group ?: group;
	i = min(insn->offset - group->first_insn->offset,
		orig->last_insn->offset + orig->last_insn->len - 1 - orig->first_insn->offset);
	while (i > 0 && !group->cfi[i])
		i--;
	return group->cfi[i];
}

/* @what is the part of its row that is not proven, or NULL if objtool has warned. */
static void reject(struct instruction *insn, const char *what)
{
	if (insn->alt_group)
		insn = (insn->alt_group->orig_group ?: insn->alt_group)->first_insn;

	if (what && opts.verbose && !insn->unproven)
		explain(insn, "no unwind rule: cannot prove", what);
	insn->unproven = 1;
}

static void check_row(struct checker *c, struct instruction *insn, const struct path *path)
{
	const struct eh_row *row = row_of(c, state_in_effect(insn));
	struct eh_values in_callee;
	const char *what;

	if (path->doubted) {
		reject(insn, NULL);
		return;
	}

	what = eh_values_refute(&path->values, row);

	/* A call's row is used while the callee runs. Only its SP and FP are proven. */
	if (!what && (insn->type == INSN_CALL || insn->type == INSN_CALL_DYNAMIC)) {
		in_callee = path->values;
		eh_values_clobber(&in_callee, ALL_REGS & ~SP_AND_FP);
		eh_values_call(&in_callee);
		what = eh_values_refute(&in_callee, row);
	}

	if (what)
		reject(insn, what);
}

static struct join *find_join(struct checker *c, struct instruction *insn)
{
	struct join *join;

	hash_for_each_possible(c->join_hash, join, hash, (unsigned long)insn) {
		if (join->insn == insn)
			return join;
	}
	return NULL;
}

static void believe_hint(struct checker *c, struct instruction *insn, struct path *path)
{
	if (insn->hint && !insn->restore) {
		eh_values_assume(&path->values, row_of(c, insn->cfi));
		path->doubted = false;
	}
}

static void add_path(struct checker *c, struct instruction *insn, struct path path)
{
	struct join *join = find_join(c, insn);

	believe_hint(c, insn, &path);

	if (!join) {
		join = eh_realloc(NULL, sizeof(*join));
		*join = (struct join){ .next = c->joins, .insn = insn, .path = path };
		c->joins = join;
		hash_add(c->join_hash, &join->hash, (unsigned long)insn);
	} else if (!eh_values_merge(&join->path.values, &path.values) &&
		   join->path.doubted >= path.doubted) {
		return;
	}

	join->path.doubted |= path.doubted;
	if (!join->pending) {
		join->pending = true;
		join->next_pending = c->pending;
		c->pending = join;
	}
}

/* UNWIND_HINT_RESTORE takes its state from UNWIND_HINT_SAVE, however it is reached. */
static void branch(struct checker *c, struct instruction *insn, const struct path *path)
{
	if (!insn->restore)
		add_path(c, insn, *path);
}

static void pass_to_restores(struct checker *c, struct instruction *save, struct path path)
{
	struct instruction *insn = save;

	eh_values_clobber(&path.values, ALL_REGS & ~SP_AND_FP);
	while ((insn = next_insn_same_sec(c->file, insn)) && insn_sym(insn) == insn_sym(save)) {
		if (insn->restore)
			add_path(c, insn, path);
		if (insn->save)
			break;
	}
}

static struct reloc *reloc_in(struct checker *c, struct instruction *insn)
{
	return find_reloc_by_dest_range(c->file->elf, insn->sec, insn->offset, insn->len);
}

/* Where a direct call or jump leads, if that is in this file. */
static struct instruction *destination(struct checker *c, struct instruction *insn)
{
	struct reloc *reloc;

	if (insn->type != INSN_CALL && !is_static_jump(insn))
		return NULL;
	if (insn->jump_dest)
		return insn->jump_dest;

	reloc = reloc_in(c, insn);
	if (!reloc)
		return find_insn(c->file, insn->sec, arch_jump_destination(insn));
	return find_insn(c->file, reloc->sym->sec,
			 reloc->sym->offset + arch_insn_adjusted_addend(insn, reloc));
}

/* Which of SP and FP the code that is entered at @entry may return changed. */
static unsigned int changes_of(struct instruction *entry)
{
	return entry->changes_sp << CFI_SP | entry->changes_fp << CFI_BP;
}

static void add_changes(struct instruction *entry, unsigned int regs)
{
	entry->changes_sp |= regs >> CFI_SP & 1;
	entry->changes_fp |= regs >> CFI_BP & 1;
}

/* The same, but see to it that this walk is repeated if the answer changes. */
static unsigned int rely_on(struct checker *c, struct instruction *callee)
{
	if (!callee)
		return 0;

	if (!c->entry->entered) {
		c->calls = eh_grow(c->calls, c->nr_calls, sizeof(*c->calls));
		c->calls[c->nr_calls++] = (struct call){ c->entry, callee, 0 };
	}
	return c->first_round ? 0 : changes_of(callee);
}

/* The path returns to its caller, with @values. */
static void leave(struct checker *c, const struct eh_values *values)
{
	bool sp_kept = values->type == UNWIND_HINT_TYPE_CALL &&
		       eh_values_reg_is(values, CFI_SP, EH_CFA);

	/* A hint has said that there is no frame to follow. */
	if (values->type == UNWIND_HINT_TYPE_UNDEFINED ||
	    values->type == UNWIND_HINT_TYPE_END_OF_STACK) {
		add_changes(c->entry, SP_AND_FP);
		return;
	}

	/*
	 * After the first round, SP can be in doubt only because of a callee. If that
	 * did change it, this function does not find its return address, and so its
	 * own callers are not affected.
	 */
	if (!sp_kept && !c->first_round)
		return;

	if (!sp_kept)
		add_changes(c->entry, 1U << CFI_SP);
	if (!eh_values_reg_is(values, CFI_BP, EH_CALLER_FP))
		add_changes(c->entry, 1U << CFI_BP);
}

/* @dest is NULL if it is not known, or not in this file. */
static void tail_call(struct checker *c, struct instruction *dest, struct path path)
{
	static const struct eh_effect ret = {
		.writes = { { { EH_OP_REG, CFI_SP }, { EH_OP_REG, CFI_SP }, 8 } },
		.nr_writes = 1,
	};

	if (dest && (path.values.type == UNWIND_HINT_TYPE_UNDEFINED ||
		     path.values.type == UNWIND_HINT_TYPE_END_OF_STACK)) {
		leave(c, &path.values);
		return;
	}

	add_changes(c->entry, rely_on(c, dest));

	/* The callee's rows are for a frame that is as a call leaves it. */
	if (dest && !eh_values_at_entry(&path.values)) {
		path.func = whole_function(insn_func(dest));
		branch(c, dest, &path);
		return;
	}
	eh_values_apply(&path.values, &ret);
	leave(c, &path.values);
}

static bool is_prefix(const struct symbol *func)
{
	return strstarts(func->name, "__cfi_") || strstarts(func->name, "__pfx_");
}

static bool get_effect(struct checker *c, struct instruction *insn, struct eh_effect *effect)
{
	struct reloc *reloc;

	/* The nop that pads an alternative has no bytes. */
	if (insn->alt_group && insn == insn->alt_group->nop) {
		*effect = (struct eh_effect){};
		return true;
	}

	reloc = reloc_in(c, insn);
	if (reloc && reloc_type(reloc) == R_NONE)
		reloc = NULL;
	if (reloc && reloc_offset(reloc) == insn->offset)
		return false;

	return arch_eh_effect(insn->sec->data->d_buf + insn->offset, insn->len,
			      reloc ? reloc_offset(reloc) - insn->offset : 0, effect);
}

/* Take @path through @insn. Return whether it goes on to the next instruction. */
static bool execute(struct checker *c, struct instruction *insn, struct path *path)
{
	struct eh_effect effect;

	if (is_context_switch(insn)) {
		/* In a function, objtool requires a hint to follow. */
		eh_values_clobber(&path->values, ALL_REGS);
		return path->func;
	}

	if (!get_effect(c, insn, &effect)) {
		/* It may be a branch, so even the code before it is affected. */
		doubt(c, insn_sym(insn), insn, "unknown instruction");
		effect = (struct eh_effect){ .clobbers = ALL_REGS };
	}

	if (insn->type == INSN_CALL || insn->type == INSN_CALL_DYNAMIC) {
		eh_values_call(&path->values);
		eh_values_clobber(&path->values, rely_on(c, destination(c, insn)));
		return !insn->dead_end;
	}
	eh_values_apply(&path->values, &effect);

	switch (insn->type) {
	case INSN_RETURN:
		/* A jump to a return thunk has not popped anything yet. */
		if (effect.nr_writes)
			leave(c, &path->values);
		else
			tail_call(c, NULL, *path);
		return false;

	case INSN_JUMP_CONDITIONAL:
	case INSN_JUMP_UNCONDITIONAL:
		if (insn->jump_dest)
			branch(c, insn->jump_dest, path);
		else
			tail_call(c, destination(c, insn), *path);
		return insn->type == INSN_JUMP_CONDITIONAL;

	case INSN_JUMP_DYNAMIC:
	case INSN_JUMP_DYNAMIC_CONDITIONAL:
		if (!is_jump_table_jump(insn))
			tail_call(c, NULL, *path);
		return insn->type == INSN_JUMP_DYNAMIC_CONDITIONAL;

	default:
		return !insn->dead_end;
	}
}

/* Follow straight-line code, and note each branch out of it. */
static void follow(struct checker *c, struct instruction *insn, struct path path)
{
	for (;;) {
		struct symbol *func = whole_function(insn_func(insn));
		struct instruction *next;

		if (func && path.func && func != path.func) {
			if (is_prefix(path.func))
				return;
			doubt(c, path.func, insn, "the function before runs on into this one");
			path.doubted = true;
		}
		path.func = func ?: path.func;
		path.doubted |= is_doubted(insn);

		insn->walked = 1;
		check_row(c, insn, &path);

		if (insn->save)
			pass_to_restores(c, insn, path);

		/* These include the alternatives that validate_branch() is told to skip. */
		for (struct alternative *alt = insn->alts; alt; alt = alt->next)
			branch(c, alt->insn, &path);

		if (!execute(c, insn, &path))
			return;

		next = next_insn_to_validate(c->file, insn);
		if (!next) {
			if (path.values.type == UNWIND_HINT_TYPE_CALL)
				doubt(c, path.func ?: insn_sym(insn), insn,
				      "it runs off its section");
			return;
		}
		if (next->hint || find_join(c, next)) {
			branch(c, next, &path);
			return;
		}
		insn = next;
	}
}

/* Walk all the code that can be reached from @entry, without following calls. */
static void walk(struct checker *c, struct instruction *entry)
{
	struct path path = { .func = whole_function(insn_func(entry)) };
	struct cfi_state called = { .type = UNWIND_HINT_TYPE_CALL };
	struct cfi_init_state initial;
	struct eh_row row;
	struct join *join;

	arch_initial_func_cfi_state(&initial);
	called.cfa = initial.cfa;
	memcpy(called.regs, initial.regs, sizeof(called.regs));
	arch_eh_row(&called, &row);
	eh_values_assume(&path.values, &row);

	c->entry = entry;
	do {
		c->new_doubt = false;
		add_path(c, entry, path);
		while ((join = c->pending)) {
			c->pending = join->next_pending;
			join->pending = false;
			follow(c, join->insn, join->path);
		}
		while ((join = c->joins)) {
			c->joins = join->next;
			hash_del(&join->hash);
			free(join);
		}
		entry->entered = 1;
	} while (c->new_doubt);
}

static void enter(struct checker *c, struct instruction *insn)
{
	if (insn && !insn->entered && !is_ignored(insn))
		walk(c, insn);
}

static void enter_everywhere(struct checker *c)
{
	struct instruction *insn;
	struct section *sec;
	struct symbol *sym;

	for_each_file_sym(c->file, sec, sym) {
		if (sym->type != STT_FUNC || whole_function(sym) != sym)
			continue;

		/* The padding that objtool has just named has its function's first row. */
		insn = find_insn(c->file, sym->sec, sym->offset);
		if (insn && (insn_sym(insn) || !is_prefix(sym)))
			enter(c, insn);
	}

	for_each_file_sec(c->file, sec) {
		sec_for_each_insn(c->file, sec, insn) {
			sym = insn_sym(insn);
			if (insn->hint && !insn->restore &&
			    (!insn->walked || (sym && sym->offset == insn->offset)))
				enter(c, insn);
		}
	}

	/* A call can also lead to a plain label, or into the middle of a function. */
	for (size_t i = 0; i < c->nr_calls; i++)
		enter(c, c->calls[i].callee);
}

/* Walk again whatever calls code that may return with SP or FP changed. */
static void revisit_callers(struct checker *c)
{
	bool again;

	do {
		again = false;
		for (struct call *call = c->calls; call < c->calls + c->nr_calls; call++) {
			if (call->changes == changes_of(call->callee))
				continue;
			call->changes = changes_of(call->callee);
			walk(c, call->caller);
			again = true;
		}
	} while (again);
}

void eh_check(struct objtool_file *file)
{
	struct checker c = { .file = file, .first_round = true };
	struct instruction *insn;
	struct section *sec;
	struct symbol *sym;

	arch_eh_row(NULL, &c.row);

	for_each_file_sym(file, sec, sym) {
		if (sym->warned)
			whole_function(sym)->warned = 1;
	}

	enter_everywhere(&c);
	c.first_round = false;
	revisit_callers(&c);
	free(c.calls);

	for_each_file_sec(file, sec) {
		sec_for_each_insn(file, sec, insn) {
			if (is_doubted(insn) || (insn->visited && insn->cfi && !insn->walked))
				reject(insn, NULL);
		}
	}
}
