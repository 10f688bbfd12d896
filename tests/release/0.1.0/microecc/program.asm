; For target microecc
.format 1
.prime 0xfffffffffffffffffffffffffffffffeffffffffffffffff

.data A108, 254
.data A109, 252
.data A110, 3
.data A111, 1
.data A112, 4
.data A113, 0
.data B108, 253
.data B109, 2
.data B110, 0xfffffffffffffffffffffffffffffffefffffffffffffffb
.data B111, 0xfffffffffffffffffffffffffffffffefffffffffffffffe
.data B112, 255
.data B113, 0

.entry "blinded_inverse"
.input "k", A4, scalar[8], secret, checked
.input "x", A5, field, checked, default = 0x188da80eb03090f67cbf20eb43a18800f4ff0afd82ff1012
.output "r", A4, field
.status A5
    .loc "sources/inverse.uc", 2
        CGT  A4, B112           ; k > 255
        JT   rejected
        CGT  A5, B111           ; x > constant
        JT   rejected
    .loc "sources/inverse.uc", 5
        CEQ  A4, A113           ; k == 0                        ;@names before A5 = blinded_inverse.x:2; before A4 = blinded_inverse.k:2
        JT   rejected
        CEQ  A5, A113           ; x == 0
        JT   rejected
    .loc "sources/inverse.uc", 7
        ADD  B4, A5, A113       ; r = x                         ;@names before #254 = blinded_inverse.i:7; before A5 = blinded_inverse.r:6
        ADD  B5, B110, A113     ; i = constant
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
        CALL round_1_times_7
    .loc "sources/inverse.uc", 8
        CGT  A4, A109           ; k > 252                       ;@names before B4 = blinded_inverse.r:7
        JT   set_11
        ADD  B107, A113, A113   ; padding
        JMP  end_10
set_11:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_10
end_10:
        CGT  A4, B108           ; k > 253                       ;@names before B4 = blinded_inverse.r:7
        JT   set_13
        ADD  B107, A113, A113   ; padding
        JMP  end_12
set_13:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_12
end_12:
        CGT  A4, A108           ; k > 254                       ;@names before B4 = blinded_inverse.r:7
        JT   set_15
        ADD  B107, A113, A113   ; padding
        JMP  end_14
set_15:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_14
end_14:
    .loc "sources/inverse.uc", 10
        MUL  A4, B4, B4         ; _ = r * r                     ;@names before B4 = blinded_inverse.r:7
        MUL  A4, A4, B4         ; _ = _ * r
        MUL  B5, A4, A4
        MUL  A5, B5, B5
        MUL  B5, A5, A4
        MUL  A5, B5, B5
        MUL  A5, A5, B4         ; _ = _ * r
        MUL  B5, A5, A5
        CALL square_3_times
        MUL  B5, A6, A6
        MUL  A7, B5, A5
        MUL  B5, A7, A7
        CALL square_9_times
        MUL  B6, A6, A7
        MUL  A6, B6, B6
        CALL square_2_times
        CALL square_16_times
        MUL  B5, A6, A6
        MUL  A6, B5, B6
        MUL  B5, A6, A6
        CALL square_3_times
        CALL square_16_times
        MUL  A7, A6, B6
        MUL  B5, A7, A7
        MUL  A6, B5, B5
        MUL  B6, A6, A4
        MUL  A6, B6, B6
        CALL square_10_times
        CALL square_16_times
        CALL square_16_times
        CALL square_16_times
        MUL  B5, A6, A6
        MUL  A4, B5, A7
        MUL  B5, A4, A4
        CALL square_3_times
        MUL  B5, A6, A6
        MUL  A4, B5, A5
        MUL  B5, A4, A4
        CALL square_13_times
        CALL square_16_times
        CALL square_16_times
        CALL square_16_times
        MUL  B5, A6, A6
        MUL  A4, B5, B6
        MUL  B5, A4, A4
        MUL  A4, B5, B5
        MUL  A4, A4, B4         ; r = _ * r                     ;@names A4 = blinded_inverse.r:10
    .loc "sources/inverse.uc", 2
        ADD  A5, A111, B113     ; status = 1
        END
rejected:
        SUB  A5, B113, B113     ; status = 0
        END
round_1_times_7:
    .loc "sources/inverse.uc", 7
        CALL round_1_times_1
        CALL round_1_times_1
        CALL round_1_times_1
        CALL round_1_times_1
        CALL round_1_times_1
        CALL round_1_times_1
round_1_times_1:
        ADD  B5, B5, A112       ; i = i + 4                     ;@names B4 = blinded_inverse.r:7; B5 = blinded_inverse.i:7
    .loc "sources/inverse.uc", 8
        CGT  A4, B5             ; k > i
        JT   set_3
        ADD  B107, A113, A113   ; padding
        JMP  end_2
set_3:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_2
end_2:
    .loc "sources/inverse.uc", 7
        ADD  B6, B5, A111       ; _ = i + 1                     ;@names before B4 = blinded_inverse.r:8; B4 = blinded_inverse.r:7; B6 = blinded_inverse.i:7
    .loc "sources/inverse.uc", 8
        CGT  A4, B6             ; k > _
        JT   set_5
        ADD  B107, A113, A113   ; padding
        JMP  end_4
set_5:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_4
end_4:
    .loc "sources/inverse.uc", 7
        ADD  A6, B5, B109       ; _ = i + 2                     ;@names before B4 = blinded_inverse.r:8; B4 = blinded_inverse.r:7; A6 = blinded_inverse.i:7
    .loc "sources/inverse.uc", 8
        CGT  A4, A6             ; k > _
        JT   set_7
        ADD  B107, A113, A113   ; padding
        JMP  end_6
set_7:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        JMP  end_6
end_6:
    .loc "sources/inverse.uc", 7
        ADD  B6, B5, A110       ; _ = i + 3                     ;@names before B4 = blinded_inverse.r:8; B4 = blinded_inverse.r:7; B6 = blinded_inverse.i:7
    .loc "sources/inverse.uc", 8
        CGT  A4, B6             ; k > _
        JT   set_9
        ADD  B107, A113, A113   ; padding
        RET
set_9:
        ADD  B4, B4, A5         ; r = r + x                     ;@names B4 = blinded_inverse.r:8
        RET
square_16_times:
    .loc "sources/inverse.uc", 10
        MUL  B5, A6, A6
        MUL  A6, B5, B5
        MUL  B5, A6, A6
square_13_times:
        MUL  A6, B5, B5
        MUL  B5, A6, A6
        MUL  A6, B5, B5
square_10_times:
        MUL  B5, A6, A6
square_9_times:
        MUL  A6, B5, B5
        MUL  B5, A6, A6
        MUL  A6, B5, B5
        MUL  B5, A6, A6
        MUL  A6, B5, B5
        MUL  B5, A6, A6
square_3_times:
        MUL  A6, B5, B5
square_2_times:
        MUL  B5, A6, A6
        MUL  A6, B5, B5
        RET
