"""Seeded programs that a Kummer machine can run, and seeded machines to run them on."""

from random import Random

PRIMES = [3, 1019, 2**61 - 1, 2**127 - 1]


def machine(random: Random, prime: int) -> dict:
    """Overrides for any built-in Kummer target."""
    words = random.choice([1, 1, 2, 3, 4, 8])
    word_bits = max(8, -(-(prime.bit_length() + 2) // words)) + random.choice([0, 0, 5])
    return {
        "program": {"depth": 8192, "word_bits": 48},
        "data": {"element_bits": words * word_bits, "word_bits": word_bits, "depth": 4096},
        "fields": {"opcode": "2:0", "unit": "5:3", "mode": "7:6", "a": "19:8", "b": "31:20"}
        | {"immediate": "47:35"},
        "key": {"bits": random.choice([12, 13, 16, 20, 40])},
        "units": {
            "addsub": random.randint(1, 3),
            "mult": random.randint(1, 4),
            "threads": random.randint(1, 4),
            "cswap": random.choice(["v1", "v2", "v3"]),
        },
        "cycles": {
            "addsub": words + random.randrange(14),
            "addsub_interval": random.choice([1, 4, 4, 9, 30]),
            "cswap": words + random.randrange(10),
            "cswap_interval": random.choice([1, 4, 25]),
            "mult": words + random.randrange(80),
            "mult_slot": random.randint(1, 7),
            "mult_passes": random.randint(1, 5),
            "jump": random.randint(1, 6),
        },
    }


class Generator:
    """Makes programs with the inputs k: scalar[12], j: scalar[3], c: bit, and x and y."""

    def __init__(self, seed, prime):
        self.random = Random(seed)
        self.prime = prime
        self.bits = ["c"]

    def program(self):
        random, names = self.random, ["u", "v", "w"]
        top = random.choice([12, 12, 10])
        self.bits += [f"k[{position}]" for position in range(top, 12)]
        lines = [f"{name} = {self.value(1, ['x', 'y'])}" for name in names]
        selection = f"w = select(k[{random.randrange(12)}], w, x)"
        if random.random() < 0.2:
            lines.append(selection)
        lines += ["L = [u, 2]", "last: bit = 0", *self.statements(random.randrange(3))]
        lines += random.choice([self.key_loop] * 4 + [self.counted_loop, lambda _: []])(top)
        lines += self.statements(random.randrange(3))
        outputs = ", ".join(self.value(1) for _ in "rs")
        return "\n".join(
            [
                f"curve small on montgomery {{ field = GF({self.prime}); a = 0; b = 1 }}",
                "formula mix(f: field, g: field) -> (h: field, i: field) {",
                f"h, i = {self.value(2, 'fg', plain=True)}, {self.value(1, 'fg', plain=True)}",
                f"t: bit = 0; for n in 0..{random.choice([0, 0, 3])} {{",
                "h, i, t = h * h, i + select(t, i, h), not t } }",
                "program main(secret k: scalar[12], j: scalar[3], c: bit, x: field, y: field)",
                "-> (r: field, s: field, t: field, odd: bit) {",
                *lines,
                f"r, s, t, odd = {outputs}, u + L[0] * L[1], {self.bit()} }}",
            ]
        )

    def key_loop(self, top):
        random, low, outside = self.random, self.random.choice([0, 0, 2]), self.bits
        head, own = random.choice(
            [
                (f"for b in k[{low}..{top}] {{", ["b"]),
                (f"for b in k[{low}..{top}] {{", ["b"]),
                (f"for d in digits(k[{low}..{top}], 2) {{", ["d[0]", "d[1]"]),
                (f"for b in reverse(k[{low}..{top}]) {{", ["b"]),
                (f"for n in reverse({low}..{top}) {{", ["k[n]", "(k[n] xor k[n + 1])", "k[n + 3]"]),
            ]
        )
        self.bits = [*outside, *own * 4, "last"]
        body = self.statements(random.randint(1, 4))
        pair = random.choice(["u, v", "v, w", "L[0], L[1]"])
        match random.randrange(3):
            case 0:
                body = [f"cswap({own[0]}, {pair})", *body, f"cswap({own[0]}, {pair})"]
            case 1:
                body = [f"cswap(last xor {own[0]}, {pair})", *body, f"last = {own[0]}"]
        self.bits = [*outside, "last", "last", f"k[{low}]", f"k[{low + 1}]"]
        return [head, *body, "}"]

    def counted_loop(self, _):
        body = [*self.statements(self.random.randint(1, 2)), "w = w + field(n)"]
        return [f"for n in 0..{self.random.randint(2, 9)} {{", *body, "}"]

    def statements(self, count, depth=1):
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        random = self.random
        a, b = random.sample(["u", "v", "w", "L[0]", "L[1]"], 2)
        match random.randrange(12 if depth else 10):
            case 0:
                return [f"{a}, {b} = {b}, {self.value(1)}"]
            case 1 | 2:
                return [f"cswap({self.bit()}, {a}, {b})"]
            case 3:
                return [f"L, M = lanes mix(L, {random.choice(['L', '[x, y]', a, f'[{b}, 5]'])})"]
            case 4:
                return [f"cswap({self.bit()}, L[0], L[1])", f"{a} = L[{self.bit()}]"]
            case 5:
                return [f"last = {self.bit()}"]
            case 6:
                return [f"{a} = [x, {b}, y, 7][{self.bit()} + 2 * {self.bit()}]"]
            case 7 if depth:
                return ["ordered {", *self.statements(2, 0), "}"]
            case 10:
                arms = [self.statements(1, 0) for _ in "ab"]
                return [f"if {self.bit()} {{", *arms[0], "} else {", *arms[1], "}"]
            case 11:
                return [f"ordered {{ {a} = {self.value(1, plain=True)}; {b} = {b} * {a} }}"]
        return [f"{a} = {self.value(2)}"]

    def bit(self):
        one, other = self.random.choice(self.bits), self.random.choice(self.bits)
        combined = [f"(not {one})", *(f"({one} {word} {other})" for word in ("xor", "and", "or"))]
        return self.random.choice([one] * 8 + combined)

    def value(self, depth, names=("u", "v", "w", "x", "y", "L[0]"), plain=False):
        random = self.random
        if not depth or random.random() < 0.15:
            return random.choice([*names, *names, str(random.choice([0, 1, 2, 3, 1000]))])
        a, b = (self.value(depth - 1, names, plain) for _ in "ab")
        choices = [f"({a} {sign} {b})" for sign in "++--***"] + [f"(-{a})", f"({a})^3"]
        steered = [f"select({self.bit()}, {a}, {b})", f"(field({self.bit()}) + field(2 * j))"]
        return random.choice(choices if plain else choices + steered)
