// SPDX-License-Identifier: GPL-2.0
/* The records of .eh_frame: framing, CIEs, FDEs and encoded pointers. */
#include "dwarf.h"
#include "eh_frame.h"

#define EXTENDED_LENGTH	0xffffffff
#define CIE_ID		0

/* Far beyond any real factor, and small enough that products cannot wrap. */
#define MAX_ALIGN	1024

const char *unwind_cfi_error_text(enum unwind_error error)
{
	static const char * const text[] = {
		[UNWIND_OK]			= "no error",
		[UNWIND_ERR_LENGTH]		= "length runs past the section",
		[UNWIND_ERR_TRUNCATED]		= "field runs past the record",
		[UNWIND_ERR_CIE_POINTER]	= "CIE pointer leads to no CIE",
		[UNWIND_ERR_CIE_SIZE]		= "CIE is longer than 512 bytes",
		[UNWIND_ERR_VERSION]		= "unsupported CIE version",
		[UNWIND_ERR_AUGMENTATION]	= "unknown augmentation",
		[UNWIND_ERR_ENCODING]		= "unsupported pointer encoding",
		[UNWIND_ERR_OPCODE]		= "unknown CFA instruction",
		[UNWIND_ERR_OPERAND]		= "operand out of range",
		[UNWIND_ERR_LOCATION]		= "location out of order",
		[UNWIND_ERR_TOO_MANY_STATES]	= "remember_state nested too deeply",
		[UNWIND_ERR_NO_STATE]		= "restore_state without a state",
		[UNWIND_ERR_RELOCATION]		= "operand needs a relocation",
		[UNWIND_ERR_OVERLAP]		= "overlaps another FDE",
		[UNWIND_ERR_TOO_MANY_RULES]	= "too many distinct rules",
	};

	return text[error];
}

static enum unwind_error read_encoded(const struct unwind_section *section,
				      struct unwind_reader *r, u8 encoding, unsigned long *value)
{
	switch (encoding & DW_EH_PE_FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_signed:
		*value = reader_signed(r, section->addr_size);
		break;
	case DW_EH_PE_uleb128:
		*value = reader_uleb(r);
		break;
	case DW_EH_PE_sleb128:
		*value = reader_sleb(r);
		break;
	case DW_EH_PE_udata2:
		*value = reader_unsigned(r, 2);
		break;
	case DW_EH_PE_sdata2:
		*value = reader_signed(r, 2);
		break;
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		/* A 64-bit kernel with 32-bit symbols lives in the top 2 GiB. */
		*value = reader_signed(r, 4);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		*value = reader_unsigned(r, 8);
		break;
	default:
		return UNWIND_ERR_ENCODING;
	}
	return r->failed ? UNWIND_ERR_TRUNCATED : UNWIND_OK;
}

/* Read a code address, in the encoding that the CIE of @fde names. */
enum unwind_error unwind_cfi_read_address(const struct unwind_fde *fde,
					  struct unwind_reader *r,
					  unsigned long *addr)
{
	const struct unwind_section *section = fde->section;
	unsigned long place = section->addr + (r->pos - section->data);
	u8 encoding = fde->cie.pointer_encoding;
	enum unwind_error error;

	if (encoding & ~(DW_EH_PE_FORMAT_MASK | DW_EH_PE_pcrel))
		return UNWIND_ERR_ENCODING;

	error = read_encoded(section, r, encoding, addr);
	if (!error && (encoding & DW_EH_PE_pcrel))
		*addr += place;
	return error;
}

/* Take one record off @r, and return what follows its length. */
static struct unwind_reader read_record(struct unwind_reader *r)
{
	u64 length = reader_unsigned(r, 4);

	if (length == EXTENDED_LENGTH)
		length = reader_unsigned(r, 8);
	return reader_split(r, length);
}

static enum unwind_error skip_personality(const struct unwind_section *section,
					  struct unwind_reader *data)
{
	u8 encoding = reader_u8(data);
	unsigned long unused;

	if (encoding == DW_EH_PE_omit)
		return UNWIND_OK;
	if ((encoding & DW_EH_PE_BASE_MASK) == DW_EH_PE_aligned)
		return UNWIND_ERR_ENCODING;
	return read_encoded(section, data, encoding, &unused);
}

static enum unwind_error parse_augmentation(const struct unwind_section *section,
					    struct unwind_cie *cie, const u8 *letter,
					    struct unwind_reader *r)
{
	struct unwind_reader data;
	enum unwind_error error;

	cie->pointer_encoding = DW_EH_PE_absptr;
	cie->signal_frame = false;
	cie->has_augmentation_data = *letter == 'z';
	data = reader_split(r, cie->has_augmentation_data ? reader_uleb(r) : 0);

	for (letter += cie->has_augmentation_data; *letter; letter++) {
		switch (*letter) {
		case 'R':
			cie->pointer_encoding = reader_u8(&data);
			break;
		case 'S':
			cie->signal_frame = true;
			break;
		case 'P':
			error = skip_personality(section, &data);
			if (error)
				return error;
			break;
		case 'L':	/* the encoding of a pointer that we skip */
			reader_u8(&data);
			break;
		case 'B':	/* return addresses are signed with the B key */
		case 'G':	/* the stack frame is tagged */
			break;
		default:
			/* Its data could be skipped, but not its meaning. */
			return UNWIND_ERR_AUGMENTATION;
		}
	}
	return data.failed ? UNWIND_ERR_TRUNCATED : UNWIND_OK;
}

static enum unwind_error parse_cie(const struct unwind_section *section, size_t offset,
				   struct unwind_cie *cie)
{
	struct unwind_reader rest = unwind_section_reader(section, offset);
	struct unwind_reader r = read_record(&rest);
	u64 code_align, return_column;
	const u8 *augmentation;
	enum unwind_error error;
	s64 data_align;
	u8 version;

	if (reader_unsigned(&r, 4) != CIE_ID || r.failed)
		return UNWIND_ERR_CIE_POINTER;
	if (reader_left(&r) > UNWIND_MAX_CIE)
		return UNWIND_ERR_CIE_SIZE;

	version = reader_u8(&r);
	if (version != 1 && version != 3 && version != 4)
		return UNWIND_ERR_VERSION;

	augmentation = r.pos;
	while (reader_u8(&r))
		;

	/* Version 4 adds the sizes of an address and of a segment selector. */
	if (version == 4 && (reader_u8(&r) != section->addr_size || reader_u8(&r)))
		return UNWIND_ERR_VERSION;

	code_align = reader_uleb(&r);
	data_align = reader_sleb(&r);
	return_column = version == 1 ? reader_u8(&r) : reader_uleb(&r);
	if (r.failed)
		return UNWIND_ERR_TRUNCATED;
	if (code_align > MAX_ALIGN || data_align > MAX_ALIGN ||
	    data_align < -MAX_ALIGN || return_column != (u16)return_column)
		return UNWIND_ERR_OPERAND;

	error = parse_augmentation(section, cie, augmentation, &r);
	if (error)
		return error;

	cie->code_align = code_align;
	cie->data_align = data_align;
	cie->return_column = return_column;
	cie->program = r;
	return UNWIND_OK;
}

/* @r is just past the CIE pointer, which counts back from its own place. */
static enum unwind_error parse_fde(struct unwind_fde *fde, struct unwind_reader *r, u32 cie_pointer)
{
	const struct unwind_section *section = fde->section;
	size_t place = r->pos - section->data - 4;
	enum unwind_error error;

	if (r->failed)
		return UNWIND_ERR_TRUNCATED;
	if (cie_pointer > place)
		return UNWIND_ERR_CIE_POINTER;

	error = parse_cie(section, place - cie_pointer, &fde->cie);
	if (!error)
		error = unwind_cfi_read_address(fde, r, &fde->start);
	if (!error)
		error = read_encoded(section, r, fde->cie.pointer_encoding,
				     &fde->size);
	if (error)
		return error;

	if (fde->cie.has_augmentation_data)
		reader_block(r);
	fde->program = *r;
	return r->failed ? UNWIND_ERR_TRUNCATED : UNWIND_OK;
}

/*
 * Read the first FDE at or after fde->next, or return false if there is none.
 * A bad record sets fde->error and does not affect the next, unless its length
 * is bad: then there is no finding the next.
 */
bool unwind_cfi_next_fde(struct unwind_fde *fde)
{
	const struct unwind_section *section = fde->section;

	while (fde->next < section->size) {
		struct unwind_reader rest = unwind_section_reader(section, fde->next);
		struct unwind_reader r = read_record(&rest);
		u32 id;

		fde->offset = fde->next;
		fde->next = rest.pos - section->data;
		if (rest.failed) {
			fde->error = UNWIND_ERR_LENGTH;
			return true;
		}

		/* A terminator. "ld -r" leaves them between its inputs. */
		if (!reader_left(&r))
			continue;

		id = reader_unsigned(&r, 4);
		if (id != CIE_ID || r.failed) {
			fde->error = parse_fde(fde, &r, id);
			return true;
		}
	}
	return false;
}
