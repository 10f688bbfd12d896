; For target dualfield
.format 1
.prime 0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed

.data B57, 0x468ba6

.entry "xDBLADD", returns
.input "P.X", A0, field, secret, montgomery
.input "P.Z", B0, field, secret, montgomery
.input "Q.X", B1, field, secret, montgomery
.input "Q.Z", A1, field, secret, montgomery
.input "D.X", A2, field, secret, montgomery
.input "D.Z", A3, field, secret, montgomery
.output "R.X", A7, field, montgomery
.output "R.Z", B2, field, montgomery
.output "S.X", B4, field, montgomery
.output "S.Z", B3, field, montgomery
    .loc "sources/ladder.uc", 7
        ADD  A4, A0, B0         ; _ = P.X + P.Z                 ;@names before A0/R = xDBLADD.P.X:2; before B0/R = xDBLADD.P.Z:2; before B1/R = xDBLADD.Q.X:2; before A1/R = xDBLADD.Q.Z:2; before A2/R = xDBLADD.D.X:2; before A3/R = xDBLADD.D.Z:2
    .loc "sources/ladder.uc", 8
        SUB  A5, A0, B0         ; _ = P.X - P.Z
    .loc "sources/ladder.uc", 7
        MUL  B2, A4, A4         ; AA = _ * _                    ;@names B2/R = xDBLADD.AA:7
    .loc "sources/ladder.uc", 8
        MUL  B3, A5, A5         ; BB = _ * _                    ;@names B3/R = xDBLADD.BB:8
    .loc "sources/ladder.uc", 9
        SUB  A6, B2, B3         ; E = AA - BB                   ;@names A6/R = xDBLADD.E:9
    .loc "sources/ladder.uc", 12
        MUL  A7, B2, B3         ; R.X = AA * BB                 ;@names A7/R = xDBLADD.R.X:12
    .loc "sources/ladder.uc", 10
        SUB  B3, B1, A1         ; _ = Q.X - Q.Z
        MUL  A4, B3, A4         ; DA = _ * _                    ;@names A4/R = xDBLADD.DA:10
    .loc "sources/ladder.uc", 11
        ADD  A8, B1, A1         ; _ = Q.X + Q.Z
        MUL  B3, A8, A5         ; CB = _ * _                    ;@names B3/R = xDBLADD.CB:11
    .loc "sources/ladder.uc", 12
        MUL  A5, A6, B57        ; _ = E * constant
        ADD  A5, B2, A5         ; _ = AA + _
        MUL  B2, A6, A5         ; R.Z = E * _                   ;@names B2/R = xDBLADD.R.Z:12
    .loc "sources/ladder.uc", 13
        ADD  A5, A4, B3         ; _ = DA + CB
        MUL  B4, A5, A5         ; S.X = _ * _                   ;@names B4/R = xDBLADD.S.X:13
        SUB  A4, A4, B3         ; _ = DA - CB
        MUL  B3, A4, A4
        MUL  B3, A2, B3         ; S.Z = D.X * _                 ;@names B3/R = xDBLADD.S.Z:13
    .loc "sources/ladder.uc", 2
        RET
