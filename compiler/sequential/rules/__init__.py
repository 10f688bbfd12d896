"""How a described core carries out the compiler's operations.

`goals.py` says what each operation must compute. `book.py` finds the single instructions that do
so, from their `does`, and adds the target's own `rules` for longer sequences. No rule is used until
it is proved for the field at hand. `conditions.py` joins tests to branches and selections.
"""
