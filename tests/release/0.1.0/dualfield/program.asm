; For target dualfield
.format 1
.prime 0x3fb

.data A52, 919
.data A53, 918
.data A54, 52
.data A55, 1
.data A56, 971
.data A57, 938
.data A58, 0
.data B51, 10
.data B52, 0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffcb
.data B53, 485
.data B54, 592
.data B55, 1011
.data B56, 1018
.data B57, 1023
.data B58, 0

.entry "coz_ladder"
.input "k", B0, scalar[10], secret, checked
.input "x", B1, field, checked, default = 2
.input "y", B2, field, checked, default = 737
.output "qx", B0, field
.output "qy", B1, field
.status A0
    .loc "sources/library/coz_ladder.uc", 8
        CGT  B0, B57            ; k > 1023
        JT   rejected
        CGT  B1, B56            ; x > 1018
        JT   rejected
        CGT  B2, B56            ; y > 1018
        JT   rejected
        MUL  A0, B1, B55        ; x = x * 1011                  ;@names A0/R = coz_ladder.x:8
        MUL  A1, B2, B55        ; y = y * 1011                  ;@names A1/R = coz_ladder.y:8; B0 = coz_ladder.k:8 validate.k:12; A0/R = validate.x:12; A1/R = validate.y:12
    .loc "sources/library/prime_order.uc", 16
        CGT  A56, B0            ; 971 > k
        JF   rejected
        CEQ  B0, A58            ; k == 0
        JT   rejected
    .loc "sources/library/prime_order.uc", 10
        MUL  B1, A1, A1         ; _ = y * y                     ;@names before A0/R = require_on_curve.x:17; before A1/R = require_on_curve.y:17
        MUL  B2, A0, A0         ; _ = x * x
        ADD  A2, B2, B54        ; _ = _ + 592
        MUL  B3, A2, A0         ; _ = _ * x
        ADD  B3, B3, A57        ; _ = _ + 938
        CEQ  B1, B3
        JF   rejected
    .loc "sources/library/prime_order.uc", 28
        CGT  B0, B53            ; k > 485                       ;@names before B0 = fixed_length.k:"sources/library/coz_ladder.uc":13; before A1/R = fixed_length.y:"sources/library/coz_ladder.uc":13
        JT   set_2
    .loc "sources/library/prime_order.uc", 29
        ISUB B50, A58, A58      ; padding
    .loc "sources/library/prime_order.uc", 30
        SUB  B50, A58, A58      ; padding
    .loc "sources/library/prime_order.uc", 28
        JMP  end_1
set_2:
    .loc "sources/library/prime_order.uc", 29
        ISUB B0, A56, B0        ; k = 971 - k                   ;@names B0 = fixed_length.k:29
    .loc "sources/library/prime_order.uc", 30
        SUB  A1, B58, A1        ; y = 0 - y                     ;@names A1/R = fixed_length.y:30
    .loc "sources/library/prime_order.uc", 28
        JMP  end_1
end_1:
    .loc "sources/library/coz.uc", 17
        ADD  A2, A2, B2                                         ;@names before A1/R = coz_ladder.signed_y:"sources/library/coz_ladder.uc":13; before B0 = fixed_length.k:"sources/library/prime_order.uc":28; before A1/R = fixed_length.y:"sources/library/prime_order.uc":28; before A0/R = DBLU.x:"sources/library/coz_ladder.uc":14; before A1/R = DBLU.y:"sources/library/coz_ladder.uc":14
        ADD  A2, A2, B2         ; m = _ + _                     ;@names A2/R = DBLU.m:17
    .loc "sources/library/prime_order.uc", 32
        CGT  B0, A54            ; k > 52
        JT   set_4
        IADD A3, B0, A53        ; _ = k + 918
        JMP  end_3
set_4:
        IADD A3, B0, B52        ; _ = k + constant
        JMP  end_3
end_3:
    .loc "sources/library/coz.uc", 18
        MUL  B0, A1, A1         ; _ = y * y                     ;@names before A3 = fixed_length.t:"sources/library/prime_order.uc":32 coz_ladder.t:"sources/library/coz_ladder.uc":13
        ADD  A4, B0, B0         ; s = _ + _                     ;@names A4/R = DBLU.s:18
    .loc "sources/library/coz.uc", 19
        ADD  B0, A0, A0         ; _ = x + x
        MUL  A5, B0, A4         ; P.X = _ * s                   ;@names A5/R = DBLU.P.X:19 coz_ladder.R0.X:"sources/library/coz_ladder.uc":14
        MUL  B0, A4, A4         ; _ = s * s
        ADD  A4, B0, B0         ; P.Y = _ + _                   ;@names A4/R = DBLU.P.Y:19 coz_ladder.R0.Y:"sources/library/coz_ladder.uc":14
    .loc "sources/library/coz.uc", 20
        MUL  B0, A2, A2         ; _ = m * m
        ADD  B1, A5, A5         ; _ = P.X + P.X
        SUB  A6, B0, B1         ; D.X = _ - _                   ;@names A6/R = DBLU.D.X:20 coz_ladder.R1.X:"sources/library/coz_ladder.uc":14
    .loc "sources/library/coz.uc", 21
        SUB  B0, A5, A6         ; _ = P.X - D.X
        MUL  B0, A2, B0         ; _ = m * _
        SUB  A2, B0, A4         ; D.Y = _ - P.Y                 ;@names A2/R = DBLU.D.Y:21 coz_ladder.R1.Y:"sources/library/coz_ladder.uc":14
    .loc "sources/library/coz_ladder.uc", 15
        IADD B0, B51, A58       ; bit's position = 10
loop_5:
        ISUB B0, B0, A55        ; bit's position = bit's position - 1 ;@names A5/R = coz_ladder.R0.X:15; A4/R = coz_ladder.R0.Y:15; A6/R = coz_ladder.R1.X:15; A2/R = coz_ladder.R1.Y:15
        BIT  A3, B0             ; t bit bit's position          ;@names flag = coz_ladder.bit:15
    .loc "sources/library/coz_ladder.uc", 19
        JT   set_7
    .loc "sources/library/coz.uc", 48
        SUB  B1, A6, A5         ; d = R1.X - R0.X               ;@names before A5/R = coz_ladder.R0.X:"sources/library/coz_ladder.uc":16; before A6/R = coz_ladder.R1.X:"sources/library/coz_ladder.uc":16; before A4/R = coz_ladder.R0.Y:"sources/library/coz_ladder.uc":16; before A2/R = coz_ladder.R1.Y:"sources/library/coz_ladder.uc":16; before A5/R = ZADDC.P.X:"sources/library/coz_ladder.uc":17; before A4/R = ZADDC.P.Y:"sources/library/coz_ladder.uc":17; before A6/R = ZADDC.Q.X:"sources/library/coz_ladder.uc":17; before A2/R = ZADDC.Q.Y:"sources/library/coz_ladder.uc":17; B1/R = ZADDC.d:48 coz_ladder._:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 51
        MUL  A7, B1, B1         ; A = d * d                     ;@names A7/R = ZADDC.A:51
    .loc "sources/library/coz.uc", 52
        MUL  B1, A5, A7         ; B = R0.X * A                  ;@names B1/R = ZADDC.B:52
    .loc "sources/library/coz.uc", 53
        MUL  B2, A6, A7         ; C = R1.X * A                  ;@names B2/R = ZADDC.C:53
    .loc "sources/library/coz.uc", 49
        SUB  B3, A2, A4         ; e = R1.Y - R0.Y               ;@names B3/R = ZADDC.e:49
    .loc "sources/library/coz.uc", 50
        ADD  B4, A2, A4         ; f = R1.Y + R0.Y               ;@names B4/R = ZADDC.f:50
    .loc "sources/library/coz.uc", 54
        SUB  A2, B2, B1         ; _ = C - B
        MUL  B5, A4, A2         ; E = R0.Y * _                  ;@names B5/R = ZADDC.E:54
    .loc "sources/library/coz.uc", 55
        ADD  A2, B1, B2         ; _ = B + C
        MUL  A4, B3, B3         ; _ = e * e
        SUB  B2, A4, A2         ; S.X = _ - _                   ;@names B2/R = ZADDC.S.X:55 coz_ladder.S.X:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 56
        SUB  A4, B1, B2         ; _ = B - S.X
        MUL  A4, B3, A4         ; _ = e * _
        SUB  A7, A4, B5         ; S.Y = _ - E                   ;@names A7/R = ZADDC.S.Y:56 coz_ladder.S.Y:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 57
        MUL  A4, B4, B4         ; _ = f * f
        SUB  B3, A4, A2         ; D.X = _ - _                   ;@names B3/R = ZADDC.D.X:57 coz_ladder.D.X:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 58
        SUB  A2, B3, B1         ; _ = D.X - B
        MUL  A2, B4, A2         ; _ = f * _
        SUB  B1, A2, B5         ; D.Y = _ - E                   ;@names B1/R = ZADDC.D.Y:58 coz_ladder.D.Y:"sources/library/coz_ladder.uc":17; B2/R = ZADDU.P.X:"sources/library/coz_ladder.uc":18; A7/R = ZADDU.P.Y:"sources/library/coz_ladder.uc":18; B3/R = ZADDU.Q.X:"sources/library/coz_ladder.uc":18; B1/R = ZADDU.Q.Y:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 31
        SUB  A2, B3, B2         ; d = D.X - S.X                 ;@names A2/R = ZADDU.d:31 coz_ladder.d:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 33
        MUL  B4, A2, A2         ; A = d * d                     ;@names B4/R = ZADDU.A:33
    .loc "sources/library/coz.uc", 32
        SUB  A4, B1, A7         ; e = D.Y - S.Y                 ;@names A4/R = ZADDU.e:32
    .loc "sources/library/coz.uc", 34
        MUL  A6, B2, B4         ; B = S.X * A                   ;@names A6/R = ZADDU.B:34 coz_ladder.R1.X:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 35
        MUL  A5, B3, B4         ; C = D.X * A                   ;@names A5/R = ZADDU.C:35
    .loc "sources/library/coz.uc", 36
        SUB  B4, A5, A6         ; _ = C - B
        MUL  A2, A7, B4         ; E = S.Y * _                   ;@names A2/R = ZADDU.E:36 coz_ladder.R1.Y:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 37
        ADD  B4, A6, A5         ; _ = B + C
        MUL  B5, A4, A4         ; _ = e * e
        SUB  A5, B5, B4         ; S.X = _ - _                   ;@names A5/R = ZADDU.S.X:37 coz_ladder.R0.X:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 38
        SUB  B4, A6, A5         ; _ = B - S.X
        MUL  B4, A4, B4         ; _ = e * _
        SUB  A4, B4, A2         ; S.Y = _ - E                   ;@names A4/R = ZADDU.S.Y:38 coz_ladder.R0.Y:"sources/library/coz_ladder.uc":18; A6/R = ZADDU.P.X:39; A2/R = ZADDU.P.Y:39
    .loc "sources/library/coz_ladder.uc", 19
        JMP  end_6
set_7:
    .loc "sources/library/coz.uc", 48
        SUB  B1, A5, A6         ; d = R0.X - R1.X               ;@names before A6/R = coz_ladder.R0.X:"sources/library/coz_ladder.uc":16; before A5/R = coz_ladder.R1.X:"sources/library/coz_ladder.uc":16; before A2/R = coz_ladder.R0.Y:"sources/library/coz_ladder.uc":16; before A4/R = coz_ladder.R1.Y:"sources/library/coz_ladder.uc":16; before A6/R = ZADDC.P.X:"sources/library/coz_ladder.uc":17; before A2/R = ZADDC.P.Y:"sources/library/coz_ladder.uc":17; before A5/R = ZADDC.Q.X:"sources/library/coz_ladder.uc":17; before A4/R = ZADDC.Q.Y:"sources/library/coz_ladder.uc":17; B1/R = ZADDC.d:48 coz_ladder._:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 51
        MUL  A7, B1, B1         ; A = d * d                     ;@names A7/R = ZADDC.A:51
    .loc "sources/library/coz.uc", 52
        MUL  B1, A6, A7         ; B = R1.X * A                  ;@names B1/R = ZADDC.B:52
    .loc "sources/library/coz.uc", 53
        MUL  B2, A5, A7         ; C = R0.X * A                  ;@names B2/R = ZADDC.C:53
    .loc "sources/library/coz.uc", 49
        SUB  B3, A4, A2         ; e = R0.Y - R1.Y               ;@names B3/R = ZADDC.e:49
    .loc "sources/library/coz.uc", 50
        ADD  B4, A4, A2         ; f = R0.Y + R1.Y               ;@names B4/R = ZADDC.f:50
    .loc "sources/library/coz.uc", 54
        SUB  A4, B2, B1         ; _ = C - B
        MUL  B5, A2, A4         ; E = R1.Y * _                  ;@names B5/R = ZADDC.E:54
    .loc "sources/library/coz.uc", 55
        ADD  A2, B1, B2         ; _ = B + C
        MUL  A4, B3, B3         ; _ = e * e
        SUB  B2, A4, A2         ; S.X = _ - _                   ;@names B2/R = ZADDC.S.X:55 coz_ladder.S.X:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 56
        SUB  A4, B1, B2         ; _ = B - S.X
        MUL  A4, B3, A4         ; _ = e * _
        SUB  A7, A4, B5         ; S.Y = _ - E                   ;@names A7/R = ZADDC.S.Y:56 coz_ladder.S.Y:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 57
        MUL  A4, B4, B4         ; _ = f * f
        SUB  B3, A4, A2         ; D.X = _ - _                   ;@names B3/R = ZADDC.D.X:57 coz_ladder.D.X:"sources/library/coz_ladder.uc":17
    .loc "sources/library/coz.uc", 58
        SUB  A2, B3, B1         ; _ = D.X - B
        MUL  A2, B4, A2         ; _ = f * _
        SUB  B1, A2, B5         ; D.Y = _ - E                   ;@names B1/R = ZADDC.D.Y:58 coz_ladder.D.Y:"sources/library/coz_ladder.uc":17; B2/R = ZADDU.P.X:"sources/library/coz_ladder.uc":18; A7/R = ZADDU.P.Y:"sources/library/coz_ladder.uc":18; B3/R = ZADDU.Q.X:"sources/library/coz_ladder.uc":18; B1/R = ZADDU.Q.Y:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 31
        SUB  A2, B3, B2         ; d = D.X - S.X                 ;@names A2/R = ZADDU.d:31 coz_ladder.d:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 33
        MUL  B4, A2, A2         ; A = d * d                     ;@names B4/R = ZADDU.A:33
    .loc "sources/library/coz.uc", 32
        SUB  A2, B1, A7         ; e = D.Y - S.Y                 ;@names A2/R = ZADDU.e:32
    .loc "sources/library/coz.uc", 34
        MUL  A5, B2, B4         ; B = S.X * A                   ;@names A5/R = ZADDU.B:34 coz_ladder.R1.X:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 35
        MUL  A6, B3, B4         ; C = D.X * A                   ;@names A6/R = ZADDU.C:35
    .loc "sources/library/coz.uc", 36
        SUB  B4, A6, A5         ; _ = C - B
        MUL  A4, A7, B4         ; E = S.Y * _                   ;@names A4/R = ZADDU.E:36 coz_ladder.R1.Y:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 37
        ADD  B4, A5, A6         ; _ = B + C
        MUL  B5, A2, A2         ; _ = e * e
        SUB  A6, B5, B4         ; S.X = _ - _                   ;@names A6/R = ZADDU.S.X:37 coz_ladder.R0.X:"sources/library/coz_ladder.uc":18
    .loc "sources/library/coz.uc", 38
        SUB  B4, A5, A6         ; _ = B - S.X
        MUL  B4, A2, B4         ; _ = e * _
        SUB  A2, B4, A4         ; S.Y = _ - E                   ;@names A2/R = ZADDU.S.Y:38 coz_ladder.R0.Y:"sources/library/coz_ladder.uc":18; A5/R = ZADDU.P.X:39; A4/R = ZADDU.P.Y:39
    .loc "sources/library/coz_ladder.uc", 19
        JMP  end_6
end_6:
    .loc "sources/library/coz_ladder.uc", 15
        CEQ  B0, A58            ; bit's position == 0           ;@names before B2/R = ZADDC.S.X:"sources/library/coz.uc":55 coz_ladder.S.X:17; before A7/R = ZADDC.S.Y:"sources/library/coz.uc":56 coz_ladder.S.Y:17; before B3/R = ZADDC.D.X:"sources/library/coz.uc":57 coz_ladder.D.X:17; before B1/R = ZADDC.D.Y:"sources/library/coz.uc":58 coz_ladder.D.Y:17; before A5/R = coz_ladder.R0.X:19; before A6/R = coz_ladder.R1.X:19; before A4/R = coz_ladder.R0.Y:19; before A2/R = coz_ladder.R1.Y:19
        JF   loop_5
    .loc "sources/library/coz_ladder.uc", 27
        MUL  B0, A7, A7         ; _ = S.Y * S.Y                 ;@names before A5/R = coz_ladder.R0.X:15; before A4/R = coz_ladder.R0.Y:15; before A6/R = coz_ladder.R1.X:15; before A2/R = coz_ladder.R1.Y:15; before B2/R = coz_ladder.S.X:15; before A7/R = coz_ladder.S.Y:15; before B3/R = coz_ladder.D.X:15; before B1/R = coz_ladder.D.Y:15
        ADD  A2, B1, B1         ; _ = D.Y + D.Y
        ADD  A2, A2, B1         ; _ = _ + D.Y
        MUL  A6, B1, B1         ; _ = D.Y * D.Y
        SUB  A6, A6, B0
        MUL  A7, B3, B3         ; _ = D.X * D.X
        MUL  A7, A7, B3         ; _ = _ * D.X
        SUB  B0, A6, A7
        MUL  A6, B2, B2         ; _ = S.X * S.X
        MUL  A6, A6, B2         ; _ = _ * S.X
        ADD  A6, B0, A6
    .loc "sources/library/coz_ladder.uc", 23
        BIT  A3, A58            ; t bit 0
        JT   set_9
        SUB  A7, B58, A1        ; _ = 0 - y                     ;@names A7/R = coz_ladder.yP:23
    .loc "sources/library/coz_ladder.uc", 27
        MUL  B0, A7, A6
    .loc "sources/library/coz_ladder.uc", 23
        JMP  end_8
set_9:
        SUB  B50, A58, A58      ; padding                       ;@names before A1/R = coz_ladder.yP:23
    .loc "sources/library/coz_ladder.uc", 27
        MUL  B0, A1, A6         ; _ = y * _
    .loc "sources/library/coz_ladder.uc", 23
        JMP  end_8
end_8:
    .loc "sources/library/coz_ladder.uc", 27
        MUL  A6, B0, B0
        MUL  A6, A6, B0
        MUL  B1, A6, A6
        MUL  A7, B1, B1
        MUL  B1, A7, A6
        MUL  A7, B1, B1
        MUL  B1, A7, A7
        MUL  A6, B1, A6
        MUL  B1, A6, A6
        MUL  A6, B1, B0
        MUL  B1, A6, A6
        MUL  A6, B1, B1
        MUL  B1, A6, A6
        MUL  A6, B1, B0
        MUL  B0, A2, A6
        SUB  A2, A58, B0        ; w = 0 - _                     ;@names A2/R = coz_ladder.w:27; A5/R = rescale.P.X:29; A4/R = rescale.P.Y:29; A2/R = rescale.d:29
    .loc "sources/library/coz.uc", 66
        MUL  A6, B0, B0
        MUL  B0, A6, A2         ; _ = _ * w
    .loc "sources/library/coz_ladder.uc", 32
        CEQ  A3, A52            ; t == 919
        JT   set_11
    .loc "sources/library/coz.uc", 66
        MUL  B1, A5, A6         ; P.X = R0.X * _                ;@names B1/R = rescale.P.X:66 coz_ladder.qx:"sources/library/coz_ladder.uc":29
        MUL  A0, A4, B0         ; P.Y = R0.Y * _                ;@names A0/R = rescale.P.Y:66; B1/R = coz_ladder.qx:"sources/library/coz_ladder.uc":32; A0/R = coz_ladder.qy:"sources/library/coz_ladder.uc":32
    .loc "sources/library/coz_ladder.uc", 9
        MUL  B0, B1, A55        ; _ = P.X * 1
        MUL  B1, A0, A55        ; _ = P.Y * 1
    .loc "sources/library/coz_ladder.uc", 32
        JMP  end_10
set_11:
    .loc "sources/library/coz.uc", 66
        MUL  B50, A58, A58      ; padding                       ;@names before A0/R = coz_ladder.qx:"sources/library/coz_ladder.uc":32; before A1/R = coz_ladder.qy:"sources/library/coz_ladder.uc":32
        MUL  B50, A58, A58      ; padding
    .loc "sources/library/coz_ladder.uc", 9
        MUL  B0, A0, A55        ; _ = x * 1
        MUL  B1, A1, A55        ; _ = y * 1
    .loc "sources/library/coz_ladder.uc", 32
        JMP  end_10
end_10:
    .loc "sources/library/coz_ladder.uc", 8
        IADD A0, A55, B58       ; status = 1
        END
rejected:
        ISUB A0, B58, B58       ; status = 0
        END
