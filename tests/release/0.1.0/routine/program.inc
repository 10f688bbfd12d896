; For target dualfield
.format 1
.prime 0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed
.data B57, 0x468ba6
xDBLADD:
        ADD  A4, A0, B0
        SUB  A5, A0, B0
        MUL  B2, A4, A4
        MUL  B3, A5, A5
        SUB  A6, B2, B3
        MUL  A7, B2, B3
        SUB  B3, B1, A1
        MUL  A4, B3, A4
        ADD  A8, B1, A1
        MUL  B3, A8, A5
        MUL  A5, A6, B57
        ADD  A5, B2, A5
        MUL  B2, A6, A5
        ADD  A5, A4, B3
        MUL  B4, A5, A5
        SUB  A4, A4, B3
        MUL  B3, A4, A4
        MUL  B3, A2, B3
        RET

xDBLADD.P.X = A0
xDBLADD.P.Z = B0
xDBLADD.Q.X = B1
xDBLADD.Q.Z = A1
xDBLADD.D.X = A2
xDBLADD.D.Z = A3
xDBLADD.R.X = A7
xDBLADD.R.Z = B2
xDBLADD.S.X = B4
xDBLADD.S.Z = B3
