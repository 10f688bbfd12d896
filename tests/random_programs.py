"""Seeded random programs that use the whole language, and are always valid."""

from random import Random

FIELDS = ["u", "v", "w", "t"]


class Generator:
    def __init__(self, seed, binary=False):
        self.random = Random(seed)
        self.binary = binary
        self.formulas = []
        self.indexes = []
        self.loops = 0
        self.serial = 0
        self.in_formula = False
        self.under_if = 0

    def program(self):
        text = [self.formula() for _ in range(self.random.randrange(3))]
        self.in_formula = False
        return "\n".join(
            [
                *text,
                "program main(secret k: scalar[6], x: field, y: field, j: scalar[3], c: bit)",
                "    -> (r: field, s: field, q: scalar[4], f: bit) {",
                "u = x; v = y; w = x*y; t = 3",
                "g: bit = c; h: bit = k[0]; m: scalar[4] = j",
                "T: field[3] = [x, y, 1]",
                self.block(self.random.randint(2, 7), 0),
                f"r = {self.field(1)} + T[0]; s = {self.field(1)}; q = m; f = g xor h",
                "}",
            ]
        )

    def formula(self):
        self.in_formula = True
        name = f"f{len(self.formulas)}"
        body = self.block(self.random.randint(1, 5), 1)
        self.formulas.append(name)
        signature = f"formula {name}(u: field, v: field, w: field) -> (u: field, t: field)"
        return f"{signature} {{\nt = u + w\n{body}\n}}"

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def variable(self):
        return self.random.choice(FIELDS)

    def constant(self):
        return self.pick("0", "1", "0x2", "0x3", "0x4", "0x7", "0xf", "(-1)", "(-0x3)", "0x1234567")

    def field(self, depth):
        if depth <= 0:
            return self.pick(self.variable, self.variable, self.variable, self.constant)

        def part():
            return self.field(depth - 1 - self.random.randrange(2))

        choices = [
            lambda: f"({part()} + {part()})",
            lambda: f"({part()} - {part()})",
            lambda: f"({part()} * {part()})",
            lambda: f"({self.variable()} * {part()})",
            lambda: f"({self.constant()} * {part()})",
            lambda: f"(-{part()})",
            lambda: f"({part()})^{self.pick(0, 1, 2, 2, 3, 5, 64, 200)}",
            lambda: f"select({self.bit(depth - 1)}, {part()}, {part()})",
        ]
        if self.random.random() < 0.04 and not self.loops:
            return f"({part()} / {self.variable()})"
        if not self.in_formula and self.random.random() < 0.15:
            return self.pick(f"T[{self.index()}]", f"field({self.integer()})")
        return self.pick(*choices)

    def index(self):
        return self.pick("0", "2", "h", "1 - g", "m % 3", "k[2..3]", f"({self.integer()}) % 3")

    def integer(self):
        index = self.pick("j", *self.indexes)
        return self.pick("m", "j", "k[1..4]", "k", f"{index} + 2", f"15 - m + {index}", "3*m", "h")

    def bit(self, depth):
        compare = f"{self.variable()} {self.pick('==', '!=')} {self.field(0)}"
        if self.in_formula:
            return compare
        if depth <= 0:
            order = (
                f"{self.integer()} {self.pick('<', '>', '<=', '>=', '==')} {self.pick('m', '3')}"
            )
            position = self.pick("0", "3", "5", "j", *self.indexes)
            return self.pick("g", "h", "h", "c", f"k[{position}]", f"({order})", f"({compare})")
        operator = self.pick("and", "or", "xor")
        return self.pick(
            f"(not {self.bit(0)})", f"({self.bit(0)} {operator} {self.bit(depth - 1)})", self.bit(0)
        )

    def block(self, count, depth):
        return "\n".join(self.statement(depth) for _ in range(count))

    def statement(self, depth):
        a, b = self.random.sample(FIELDS, 2)
        choices = [
            lambda: f"{a} = {self.field(2)}",
            lambda: f"{a} = {self.field(3)}",
            lambda: f"{a}, {b} = {self.pick(b, self.field(1))}, {self.pick(a, self.field(1))}",
            lambda: f"cswap({self.bit(1)}, {a}, {b})",
            lambda: self.swapped_step(a, b),
        ]
        if self.formulas:
            choices += [lambda: self.call(a, b)] * 2
        if depth < 3:
            choices += [lambda: self.branch(depth), lambda: self.loop(depth)]
        if not self.in_formula:
            choices += [
                lambda: f"{self.pick('g', 'h')} = {self.bit(2)}",
                lambda: (
                    f"m = ({self.integer()} - {self.pick('0', '5', 'j')}) % {self.pick(16, 11)}"
                ),
                lambda: f"T[{self.index()}] = {self.field(1)}",
                lambda: self.pick(
                    f"leaky reject if {self.bit(0)} and j == 2",
                    f"check {self.bit(0)} or j != 1",
                    f"ordered {{\n{a} = {self.field(2)}\ncswap({self.bit(0)}, {a}, {b})\n}}",
                ),
            ]
        return self.pick(*choices)

    def swapped_step(self, a, b):
        swap = f"cswap({self.bit(0)}, {a}, {b})"
        return f"{swap}\n{a}, {b} = {self.field(2)}, {self.field(2)}\n{swap}"

    def call(self, a, b):
        arguments = ", ".join(self.field(0) for _ in range(3))
        return f"{a}, {b} = {self.random.choice(self.formulas)}({arguments})"

    def branch(self, depth):
        self.under_if += 1
        head = f"{self.pick('', '', '', 'leaky ')}if {self.bit(1)}"
        then, otherwise = (self.block(self.random.randint(n, 2), depth + 1) for n in (1, 0))
        self.under_if -= 1
        return f"{head} {{\n{then}\n}} else {{\n{otherwise}\n}}"

    def loop(self, depth):
        self.serial += 1
        name, first, bound = f"i{self.serial}", "", []
        kinds = ["count", "count"]
        if not self.in_formula:
            kinds += ["bits", "bits", "digits"]
            if not self.under_if:
                kinds += ["open", "while"]
        match self.random.choice(kinds):
            case "count":
                span = f"{self.pick(0, 1)}..{self.pick(0, 2, 3, 6)}"
                head, bound = f"for {name} in {self.pick(span, f'reverse({span})')}", [name]
            case "bits":
                head = f"for {name} in {self.pick('k', 'k[1..4]', 'reverse(j)')}"
                first = f"h = {name}\n"
            case "digits":
                head, first = f"for {name} in digits(k, 2)", f"m = {name}\n"
            case "open":
                head, bound = f"for {name} in {self.pick('1..j', 'reverse(0..j)')}", [name]
            case _:
                head = f"{name}: scalar = j\nwhile {name} > 1"
                first = f"{name} = {name} - 2\n"
        self.loops += 1
        self.indexes += bound
        body = self.block(self.random.randint(1, 3), depth + 1)
        del self.indexes[len(self.indexes) - len(bound) :]
        self.loops -= 1
        return f"{head} {{\n{first}{body}\n}}"


def random_inputs(random, program):
    x, y = (random.choice((0, 1, random.randrange(program.curve.field.size))) for _ in "xy")
    k, j, c = map(random.randrange, (64, 8, 2))
    return {"k": k, "x": x, "y": y, "j": j, "c": c}
