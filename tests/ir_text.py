"""Reads the IR from the text that `--dump` prints, and evaluates it, for tests of single passes.

The dump leaves types out. Here an input is a field element unless it is followed by `:integer` or
`:bit`, and so is a constant that no neighbouring operand gives a type.
"""

import operator
import re

from ucurve.compiler import ir
from ucurve.compiler.ir import Kind, Type
from ucurve.diagnostics import Source, Span

LINE = re.compile(
    r"(?:(?P<results>.*) = )?(?P<ordered>ordered )?(?P<kind>\w+)"
    r"(?: \[(?P<detail>.*)\])? ?(?P<operands>.*)"
)
TAKE_A_CONDITION = {Kind.SELECT, Kind.SWAP}


def read_ir(text):
    """The first function of the text. Those that it calls follow it."""
    source, functions = Source("case.ir", text), {}
    for part in reversed(list(re.finditer(r"^function (\w+)\n((?: .*\n)+)", text, re.M))):
        lines = [
            (line[0].strip(), Span(source, *line.span()))
            for line in re.compile(r".+").finditer(text, *part.span(2))
        ]
        body = _Reader(lines, functions).block()
        functions[part[1]] = ir.Function(part[1], Span(source, *part.span(1)), body)
    return functions["main"]


class _Reader:
    def __init__(self, lines, functions):
        self.lines, self.functions, self.values = lines, functions, {}

    def block(self, parameter_types=None):
        parameters, ops = [], []
        while True:
            text, span = self.lines.pop(0)
            word, _, rest = text.partition(" ")
            if word == "take":
                parameters = self.define(rest, parameter_types)
            elif word == "give":
                return ir.Block(parameters, ops, [self.operand(each) for each in _items(rest)])
            elif word != "else":
                ops.append(self.op(LINE.fullmatch(text), span))

    def define(self, text, types):
        items = _items(text)
        defined = []
        for item, type_ in zip(items, types or [Type.FIELD] * len(items), strict=True):
            name, _, stated = item.partition(":")
            value = ir.Value(Type[stated.upper()] if stated else type_, name.partition("%")[0])
            self.values[name] = value
            defined.append(value)
        return defined

    def operand(self, item, type_=Type.FIELD):
        if "%" in item:
            return self.values[item]
        number, _, stated = item.partition(":")
        return ir.Const(Type[stated.upper()] if stated else type_, int(number, 0))

    def op(self, line, span):
        kind, items = Kind[line["kind"].upper()], _items(line["operands"])
        neighbours = items[1:] if kind in TAKE_A_CONDITION else items
        type_ = next((self.values[item].type for item in neighbours if "%" in item), Type.FIELD)
        if kind in ir.LOOPS or kind is Kind.CALL:
            type_ = Type.FIELD
        operands = [self.operand(item, type_) for item in items]
        detail, regions = self.detail(kind, line["detail"]), ()
        if kind is Kind.LOOP:
            regions = (self.block([Type.INTEGER, *(each.type for each in operands)]),)
        elif kind is Kind.IF:
            regions = (self.block(), self.block())
        results = self.define(line["results"] or "", _result_types(kind, operands, detail, regions))
        return ir.Op(kind, operands, results, span, detail, regions, bool(line["ordered"]))

    def detail(self, kind, text):
        if text is None:
            return None
        if kind is Kind.CALL:
            return self.functions[text]
        if kind is Kind.IF:
            return ir.Timing[text]
        if kind is Kind.LOOP:
            return ir.LoopCount(*map(int, re.findall(r"-?\d+", text)))
        return ir.Modulus(int(text)) if kind in ir.MODULAR else int(text)


def _items(text):
    return text.split(", ") if text else []


def _result_types(kind, operands, detail, regions):
    if kind in ir.CONDITIONS:
        return [Type.BIT]
    match kind:
        case Kind.REJECT | Kind.CHECK:
            return []
        case Kind.TO_FIELD:
            return [Type.FIELD]
        case Kind.CALL:
            return [each.type for each in detail.body.results]
        case Kind.IF:
            return [each.type for each in regions[0].results]
        case Kind.LOOP:
            return [each.type for each in operands]
        case Kind.SWAP:
            return [each.type for each in operands[1:]]
    return [operands[-1].type]


class _Rejected(Exception):
    pass


BINARY = {
    Kind.ADD: operator.add,
    Kind.SUB: operator.sub,
    Kind.MUL: operator.mul,
    Kind.AND: operator.and_,
    Kind.OR: operator.or_,
    Kind.XOR: operator.xor,
    Kind.WORD_XOR: operator.xor,
    Kind.EQUAL: operator.eq,
    Kind.GREATER: operator.gt,
    Kind.BIT: lambda number, position: number >> position & 1,
}


def evaluate(function, inputs, prime, integer_modulus):
    """The function's results, or "rejected"."""
    moduli = {Type.FIELD: prime, Type.INTEGER: integer_modulus, Type.BIT: 2}
    known = {}

    def value_of(operand):
        number = operand.value if isinstance(operand, ir.Const) else known[operand]
        return number % moduli[operand.type]

    def run(block, arguments):
        known.update(zip(block.params, arguments, strict=True))
        for op in block.ops:
            results = results_of(op, *map(value_of, op.operands))
            known.update(zip(op.results, results, strict=True))
        return [value_of(each) for each in block.results]

    def results_of(op, *values):
        if op.kind in BINARY:
            return [BINARY[op.kind](*values)]
        match op.kind:
            case Kind.NOT:
                return [1 - values[0]]
            case Kind.TO_FIELD | Kind.IS_SET:
                return values
            case Kind.POWER:
                return [pow(values[0], op.detail, prime)]
            case Kind.SQUARINGS:
                return [pow(values[0], 2**op.detail, prime)]
            case Kind.REMAINDER:
                return [values[0] % op.detail]
            case Kind.SLICE:
                return [(values[0] >> values[1]) % 2**op.detail]
            case Kind.MOD_ADD:
                return [(values[0] + values[1]) % op.detail.value]
            case Kind.MOD_MUL:
                return [values[0] * values[1] % op.detail.value]
            case Kind.SELECT:
                return [values[1] if values[0] else values[2]]
            case Kind.SWAP:
                return [values[2], values[1]] if values[0] else values[1:]
            case Kind.REJECT:
                if values[0]:
                    raise _Rejected
                return []
            case Kind.CALL:
                return run(op.detail.body, values)
            case Kind.IF:
                return run(op.regions[0] if values[0] else op.regions[1], [])
            case Kind.LOOP:
                for round_ in range(op.detail.rounds):
                    index = op.detail.first + op.detail.step * round_
                    values = run(op.regions[0], [index, *values])
                return values
        raise NotImplementedError(op.kind)

    try:
        return run(function.body, inputs)
    except _Rejected:
        return "rejected"
