"""The assembler and the disassembler of a core under a fixed controller.

For each *command* of the host, the controller runs *routines* at fixed addresses, in an order that
is called the command's *route*. On some targets a word is a *bundle*: several instructions, which
the text joins with `||`.

The classes extend those for sequential cores, and add the key register. Read `assembly.py` first.
"""
