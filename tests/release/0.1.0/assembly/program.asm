; For target microecc16
.format 1
.prime 0xffffffff00000001000000000000000000000000ffffffffffffffffffffffff
.data A5, 0xffffffff00000001000000000000000000000000fffffffffffffffffffffffc
.data A6, 0x5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b
.data A7, 4
.data B2, 0
.data B3, 1

.entry "main"
.input "x", A0, field
.input "y", A1, field
.output "r", A2, field
.status A3
    .loc "sources/on_curve.asm", 17
        MUL  B0, A1, A1
    .loc "sources/on_curve.asm", 18
        MUL  B1, A0, A0
    .loc "sources/on_curve.asm", 19
        ADD  B1, B1, A5
    .loc "sources/on_curve.asm", 20
        MUL  B1, B1, A0
    .loc "sources/on_curve.asm", 21
        ADD  B1, B1, A6
    .loc "sources/on_curve.asm", 22
        CEQ  B0, B1
    .loc "sources/on_curve.asm", 23
        JF   refuse
    .loc "sources/on_curve.asm", 25
        ADD  A2, A1, B2
    .loc "sources/on_curve.asm", 26
        ADD  A4, A7, B2
again:
    .loc "sources/on_curve.asm", 13
        MUL  B0, A2, A2
    .loc "sources/on_curve.asm", 14
        MUL  A2, B0, B0
    .loc "sources/on_curve.asm", 28
        SUB  A4, A4, B3
    .loc "sources/on_curve.asm", 29
        CGT  A4, B2
    .loc "sources/on_curve.asm", 30
        JT   again
    .loc "sources/on_curve.asm", 31
        ADD  A3, B3, B2
    .loc "sources/on_curve.asm", 32
        END
refuse:
    .loc "sources/on_curve.asm", 34
        ADD  A3, B2, B2
    .loc "sources/on_curve.asm", 35
        END
