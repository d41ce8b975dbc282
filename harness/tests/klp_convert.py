# SPDX-License-Identifier: GPL-2.0
"""Turn a module's references to another's symbols into klp relocations.

6.12 has no tool for that.
"""

import struct

SHT_SYMTAB, SHT_RELA, SHT_REL = 2, 4, 9
SHF_ALLOC, SHF_RELA_LIVEPATCH = 2, 0x100000
SHN_LIVEPATCH = 0xff20
EM_MIPS, R_MIPS_32 = 8, 2


class Format:
    """Where the fields are, in a file of this word size and byte order."""

    def __init__(self, data):
        self.wide, self.order = data[4] == 2, "<>"[data[5] - 1]
        self.word = "Q" if self.wide else "I"
        self.header = self.struct("IIWWWWIIWW")
        self.sections_at, self.count_at = (0x28, 0x3c) if self.wide else (
            0x20, 0x30)
        self.symbol = self.struct("IBBHQQ" if self.wide else "IIIBBH")
        self.symbol_section = 3 if self.wide else 5
        self.is_mips = self.struct("H").unpack_from(data, 18)[0] == EM_MIPS

    def struct(self, fields):
        """W stands for a word."""
        return struct.Struct(self.order + fields.replace("W", self.word))

    def symbol_of(self, relocation):
        if self.wide and self.is_mips:
            return self.struct("WI").unpack_from(relocation)[1]
        return self.struct("WW").unpack_from(relocation)[1] >> (
            32 if self.wide else 8)


class Section:
    def __init__(self, form, data, place):
        (self.name, self.type, self.flags, self.addr, offset, size, self.link,
         self.info, self.align,
         self.entry_size) = form.header.unpack_from(data, place)
        self.place, self.changed = (offset, size), False
        self.data = data[offset:offset + size]

    def replace(self, data):
        self.data, self.changed = bytes(data), True

    def entries(self):
        return [self.data[at:at + self.entry_size]
                for at in range(0, len(self.data), self.entry_size)]

    def string(self, offset):
        return self.data[offset:].partition(b"\0")[0].decode()

    def add_string(self, text):
        offset = len(self.data)
        self.replace(self.data + text.encode() + b"\0")
        return offset


def _mark_symbols(form, symtab, strtab, owner, names):
    symbols = [list(symbol) for symbol in form.symbol.iter_unpack(symtab.data)]
    marked = set()
    for index, symbol in enumerate(symbols):
        if (name := strtab.string(symbol[0])) in names:
            symbol[0] = strtab.add_string(f".klp.sym.{owner}.{name},0")
            symbol[form.symbol_section] = SHN_LIVEPATCH
            marked.add(index)
    assert len(marked) == len(names)
    symtab.replace(b"".join(form.symbol.pack(*symbol) for symbol in symbols))
    return marked


def _add_addends(form, section, patched):
    """Make RELA of MIPS's REL. The tests' patches have no addend but 0."""
    for offset, info in form.struct("II").iter_unpack(section.data):
        field, = form.struct("I").unpack_from(patched.data, offset)
        assert not (field if info & 0xff == R_MIPS_32 else field & 0xffff)
    section.replace(b"".join(entry + bytes(4) for entry in section.entries()))
    section.type, section.entry_size = SHT_RELA, 12


def convert(source, dest, owner, names, keep_rel=False):
    """`names` are symbols of the module `owner`. Return the new sections."""
    data = bytearray(source.read_bytes())
    form = Format(data)
    start, = form.struct("W").unpack_from(data, form.sections_at)
    count, names_index = form.struct("HH").unpack_from(data, form.count_at)
    places = range(start, start + count * form.header.size, form.header.size)
    sections = [Section(form, data, place) for place in places]
    shstrtab = sections[names_index]
    symtab = next(section for section in sections
                  if section.type == SHT_SYMTAB)
    marked = _mark_symbols(form, symtab, sections[symtab.link], owner, names)

    for section, place in zip(list(sections), places):
        if (section.type not in (SHT_RELA, SHT_REL)
                or not sections[section.info].flags & SHF_ALLOC):
            continue
        parts = {True: b"", False: b""}
        for entry in section.entries():
            parts[form.symbol_of(entry) in marked] += entry
        if parts[True]:
            sections.append(late := Section(form, data, place))
            patched = sections[section.info]
            late.name = shstrtab.add_string(
                f".klp.rela.{owner}.{shstrtab.string(patched.name)}")
            late.flags |= SHF_ALLOC | SHF_RELA_LIVEPATCH
            late.replace(parts[True])
            section.replace(parts[False])
            if late.type == SHT_REL and not keep_rel:
                _add_addends(form, late, patched)

    # What has changed goes at the end of the file.
    headers = b""
    for section in sections:
        if section.changed:
            data += bytes(-len(data) % 8)
            section.place = len(data), len(section.data)
            data += section.data
        headers += form.header.pack(
            section.name, section.type, section.flags, section.addr,
            *section.place, section.link, section.info, section.align,
            section.entry_size)
    data += bytes(-len(data) % 8)
    form.struct("W").pack_into(data, form.sections_at, len(data))
    form.struct("H").pack_into(data, form.count_at, len(sections))
    dest.write_bytes(data + headers)
    return [shstrtab.string(section.name) for section in sections[count:]]
