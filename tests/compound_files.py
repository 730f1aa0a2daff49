"""Writes the container of Office's older formats (MS-CFB), for streams of less than 4,096 bytes."""

import struct

FREE, END, FAT = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def _padded(data, size, filler=b"\0"):
    return data + filler * (-len(data) % size)


def _chain(table, length):
    start = len(table)
    table += [*range(start + 1, start + length), END][:length]
    return start if length else END


def compound_file(tree):
    """`tree` has bytes for a stream, and a dictionary for a storage."""
    entries, small, small_table = [["Root Entry", 5, FREE, FREE, END, 0]], bytearray(), []

    def add(parent, children):
        for name, content in children.items():
            entry = [name, 1 if isinstance(content, dict) else 2, FREE, FREE, 0, 0]
            entry[2], parent[3] = parent[3], len(entries)
            entries.append(entry)
            if isinstance(content, dict):
                add(entry, content)
            else:
                entry[4:] = _chain(small_table, -(-len(content) // 64)), len(content)
                small.extend(_padded(content, 64))

    add(entries[0], tree)
    table, body = [FAT], bytearray()

    def store(data):
        body.extend(_padded(data, 512))
        return _chain(table, -(-len(data) // 512))

    entries[0][4:] = store(bytes(small)), len(small)
    small_start = store(packed := _padded(struct.pack(f"<{len(small_table)}I", *small_table), 512, b"\xff"))
    directory = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, *links_and_place)
        for name, kind, *links_and_place in entries
    )
    fields = (0x3E, 3, 0xFFFE, 9, 6, 1, store(directory), 4096, small_start, len(packed) // 512, END, 0, 0)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x2I4x6I", *fields)
    return _padded(header, 512, b"\xff") + _padded(struct.pack(f"<{len(table)}I", *table), 512, b"\xff") + body
