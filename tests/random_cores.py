"""Seeded random descriptions of sequential cores, each of which can run any program."""

from random import Random

import tomli_w

PRIME, BITS = 2**31 - 1, 32
CURVE = f"curve small on weierstrass {{ field = GF({PRIME}); a = 1; b = 1 }}"

FIELD_SUMS = [
    ({"ADD": "d = sum(a, b)", "SUB": "d = difference(a, b)"}, {}),
    ({"ADD": "d = (a + b) % p", "RSB": "d = (b - a) % p"}, {}),
    (
        {"ADD": "d = select(a + b >= p, a + b - p, a + b)", "SUB": "d = difference(d, a)"},
        {},
    ),
    (
        {"RED": "d = select(a >= p, p, 0)"},
        {
            "field.add": "IADD t, x, y; RED u, t; ISUB r, t, u",
            "field.sub": "ISUB t, x, y; RED u, t; IADD r, t, u",
        },
    ),
]
INTEGERS = {"IADD": "d = (a + b) % 2^width", "ISUB": "d = (a - b) % 2^width"}
TESTS = [
    {"CGT": "f = a > b", "CEQ": "f = a == b", "BIT": "f = a[b[0..5]]"},
    {"CLT": "f = a < b", "CNE": "f = a != b", "TOP": "f = a[31]"},
    {"CGE": "f = a >= b"},
    {"SLT": "d = a < b", "SEQ": "d = a == b", "SBIT": "d = a[b[0..5]]"},
    {"TOP": "d = a[31]"},
]
ON_FLAG = ["if f { jump(to) }", "if not f { jump(to) }"]
ON_SLOT = ["if a == 0 { jump(to) }", "if a != 0 { jump(to) }"]
EXTRAS = {
    "MOV": "d = a",
    "SQR": "d = product(a, a)",
    "MAC": "d = sum(product(a, b), d)",
    "NEG": "d = difference(0, a)",
    "XOR": "d = a xor b",
    "SHL": "d = 2 * a % 2^width",
    "INC": "d = (a + n) % 2^width",
    "CLR": "d = 0",
}
BANK_RULES = [
    ("R", {}),
    ("R", {}),
    ("AB", {"forbidden_banks": ["AAA", "BBB"]}),
    ("AB", {"allowed_banks": ["ABB", "BAA", "AB", "BA"]}),
    ("ABC", {"forbidden_banks": ["AAA", "BBB", "CCC", "ABC"]}),
]


def description(seed):
    random = Random(seed)
    chance = lambda share=0.5: random.random() < share  # noqa: E731
    sums, rules = random.choice(FIELD_SUMS)
    tests, rules = random.choice(TESTS), dict(rules)
    has_flag = next(iter(tests.values())).startswith("f")
    does = (
        {"END": "stop()", "JMP": "jump(to)", "MUL": "d = product(a, b)"} | INTEGERS | sums | tests
    )
    branches = random.sample(ON_FLAG if has_flag else ON_SLOT, random.randint(1, 2))
    does |= {f"BR{number}": text for number, text in enumerate(branches)}
    does |= {name: text for name, text in EXTRAS.items() if chance(0.4)}
    if chance():
        does |= {"CALL": "call(to)", "RET": "return()"}
    if chance(0.3):
        does |= {"SETC": "count = n", "LOOP": "count = count - 1; if count != 0 { jump(to) }"}
    if chance():
        if has_flag:
            does["CMOV"] = random.choice(["if f { d = a }", "d = select(f, a, b)"])
        else:
            does |= {"XOR": EXTRAS["XOR"], "MSK": "d = select(a[0], b, 0)"}
            rules["select"] = "XOR t, x, y; MSK u, c, t; XOR r, y, u"
    is_in_place = {"d = difference(d, a)", "if f { d = a }"} & set(does.values())
    possible = [rule for rule in BANK_RULES if not (is_in_place and "allowed_banks" in rule[1])]
    banks, bank_rule = random.choice(possible)
    is_preloaded, has_table = chance(0.6), chance(0.3) and banks == "R"
    if not is_preloaded and not has_table:
        does["LDI"] = "d = n"
    is_relative, taken = chance(), random.choice([0, 0, 2])
    opcodes = random.sample(range(64), len(does))
    instructions = {
        name: _instruction(text, opcode, random.randint(1, 30), taken)
        for (name, text), opcode in zip(does.items(), opcodes, strict=True)
    }
    operands = {name for each in instructions.values() for name in each["operands"].split(", ")}
    fields = {"opcode": "39:37, 2:0", "d": "10:3", "a": "18:11", "b": "26:19"}
    fields |= {"to": "36:27" if is_relative else "34:19"}
    fields |= {"n": "26:19"} if "#n" in operands else {}
    if len(banks) > 1 or has_table:
        fields |= {"d_bank": "41:40", "a_bank": "43:42", "b_bank": "45:44"}
    return tomli_w.dumps(
        {
            "family": "sequential",
            "clock_mhz": 100,
            "program": {"word_bits": 46, "depth": 8192, "return_levels": 3, "word_price": 0.01},
            "data": {"element_bits": BITS, "slots": 128, "banks": banks, "preloaded": is_preloaded}
            | bank_rule,
            "arithmetic": {"modulus": PRIME, "radix": random.choice([1, 1, 2**BITS])},
            "registers": {"f": 1, "count": 8},
            "constants": {"K": [0, 1, 5, "p"]} if has_table else {},
            "fields": fields,
            "branches": {"relative": ["to"] if is_relative else []},
            "instructions": instructions,
            "rules": rules,
        }
    )


def _instruction(does, opcode, cycles, taken):
    words = "".join(c if c.isalnum() else " " for c in does).split()
    operands = [
        "#n" if name == "n" else name for name in ("to", "d", "a", "b", "n") if name in words
    ]
    instruction = {
        "opcode": opcode,
        "operands": ", ".join(operands),
        "does": does,
        "cycles": cycles,
    }
    return instruction | ({"taken": taken} if "if" in words and "to" in words else {})
