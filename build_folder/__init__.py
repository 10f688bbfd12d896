"""The build folder: a ROM's memory files, manifest, source copies and evidence on disk.

Start with `contents.py`, which has the ROM in memory. `saving.py` writes a `RomContents` as a
folder, and `loading.py` reads one back. A folder changes as a whole or not at all
(`transactions.py`), and every later release must open it (`manifest.py`).
"""
