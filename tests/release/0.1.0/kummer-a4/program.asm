; For target kummer-a4-w136
.format 1
.prime 0x7fffffffffffffffffffffffffffffff

.data 0, 0x7fffffffffffffffffffffffffffe9ff, cluster = 0 ; x
.data 1, 11264, cluster = 0     ; y
.data 2, 9728, cluster = 0      ; z
.data 3, 1536, cluster = 0      ; t
.data 4, 0x7ffffffffffffffffffffffffffffeff, cluster = 0 ; wy
.data 5, 0x35e50d79435e50d79435e50d79435d28, cluster = 0 ; wz
.data 6, 0x2aaaaaaaaaaaaaaaaaaaaaaaaaaaa355, cluster = 0 ; wt
.data 7, 0                      ; 0
.data 8, 0x1e1e1e1e1e1e1e1e1e1e1e1e1e1e1a3c ; constant
.data 9, 0x687d6343eb1a1f58d0fac687d6343d58 ; constant

.entry "kummer_ladder_clustered"
.input "k", key[0], scalar[256], secret
.input "x", 0, cluster = 1, field, montgomery, default = 1
.input "y", 1, cluster = 1, field, montgomery, default = 0x149bee75c1a137a5c004edd022d14c30
.input "z", 2, cluster = 1, field, montgomery, default = 0x67ae6057ed6592dbfceb7bab6f9e119c
.input "t", 3, cluster = 1, field, montgomery, default = 0x5b6369b4c48d5bd9795596ac0e365c9e
.input "wy", 4, cluster = 1, field, montgomery, default = 0x1be0c3dc2049c2e7aeb351a64e931a48
.input "wz", 5, cluster = 1, field, montgomery, default = 0x23b416cd8eaba63064659818e07e36df
.input "wt", 6, cluster = 1, field, montgomery, default = 0x5db35c384447a24dc7ae3d057215441e
.output "qx", 10, cluster = 0, field, montgomery
.output "qy", 11, cluster = 0, field, montgomery
.output "qz", 12, cluster = 0, field, montgomery
.output "qt", 13, cluster = 0, field, montgomery
    .loc "sources/library/kummer_ladder_clustered.uc", 65
        READ  addsub0, 0, 7     ;   0 x + 0
        WAIT  3                 ;   1
        READ  addsub0, 1, 7     ;   4 y + 0
        WAIT  3                 ;   5
        READ  addsub0, 2, 7     ;   8 z + 0
        WAIT  3                 ;   9
        WRITE addsub0, 10       ;  12 -> V[0].X
        READ  addsub0, 3, 7     ;  13 t + 0
        WAIT  2                 ;  14
        WRITE addsub0, 11       ;  16 -> V[0].Y
        WAIT  3                 ;  17
        WRITE addsub0, 12       ;  20 -> V[0].Z
        WAIT  4                 ;  21
        WRITE addsub0, 13       ;  25 -> V[0].T
        NOP                     ;  26
        JUMP  first_round       ;  27
loop:
    .loc "sources/library/kummer_surface.uc", 14
        WRITE mult0, 11         ;   0 -> V[0].Y                 ;@names data_0[11]/R = times.R.Y:14 half_step_negated.R.Y:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[0].Y:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[0].Y:"sources/library/kummer_ladder_clustered.uc":69; data_1[11]/R = times.R.Y:14 half_step_negated.R.Y:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[1].Y:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[1].Y:"sources/library/kummer_ladder_clustered.uc":69
first_round:
    .loc "sources/library/kummer_surface.uc", 7
        READ  addsub0, 12, 13, sub ;   1 V[0].Z - V[0].T
        WAIT  3                 ;   2
        READ  addsub0, 10, 11, sub ;   5 V[0].X - V[0].Y
        WAIT  3                 ;   6
        READ  addsub0, 10, 11   ;   9 V[0].X + V[0].Y           ;@names before data_0[10]/R = kummer_ladder_clustered.V[0].X:"sources/library/kummer_ladder_clustered.uc":65; before data_0[11]/R = kummer_ladder_clustered.V[0].Y:"sources/library/kummer_ladder_clustered.uc":65; before data_0[10]/R = moving_factors.V[0].X:"sources/library/kummer_ladder_clustered.uc":69; before data_0[11]/R = moving_factors.V[0].Y:"sources/library/kummer_ladder_clustered.uc":69; before data_0[10]/R = hadamard.P.X:"sources/library/kummer_ladder_clustered.uc":51; before data_0[11]/R = hadamard.P.Y:"sources/library/kummer_ladder_clustered.uc":51; before data_1[10]/R = kummer_ladder_clustered.V[1].X:"sources/library/kummer_ladder_clustered.uc":65; before data_1[11]/R = kummer_ladder_clustered.V[1].Y:"sources/library/kummer_ladder_clustered.uc":65; before data_1[10]/R = moving_factors.V[1].X:"sources/library/kummer_ladder_clustered.uc":69; before data_1[11]/R = moving_factors.V[1].Y:"sources/library/kummer_ladder_clustered.uc":69; before data_1[10]/R = hadamard.P.X:"sources/library/kummer_ladder_clustered.uc":51; before data_1[11]/R = hadamard.P.Y:"sources/library/kummer_ladder_clustered.uc":51
        WAIT  3                 ;  10
        WRITE addsub0, 10       ;  13 -> h3                     ;@names data_0[10]/R = hadamard.h3:7; data_1[10]/R = hadamard.h3:7
        READ  addsub0, 12, 13   ;  14 V[0].Z + V[0].T           ;@names before data_0[12]/R = kummer_ladder_clustered.V[0].Z:"sources/library/kummer_ladder_clustered.uc":65; before data_0[13]/R = kummer_ladder_clustered.V[0].T:"sources/library/kummer_ladder_clustered.uc":65; before data_0[12]/R = moving_factors.V[0].Z:"sources/library/kummer_ladder_clustered.uc":69; before data_0[13]/R = moving_factors.V[0].T:"sources/library/kummer_ladder_clustered.uc":69; before data_0[12]/R = hadamard.P.Z:"sources/library/kummer_ladder_clustered.uc":51; before data_0[13]/R = hadamard.P.T:"sources/library/kummer_ladder_clustered.uc":51; before data_1[12]/R = kummer_ladder_clustered.V[1].Z:"sources/library/kummer_ladder_clustered.uc":65; before data_1[13]/R = kummer_ladder_clustered.V[1].T:"sources/library/kummer_ladder_clustered.uc":65; before data_1[12]/R = moving_factors.V[1].Z:"sources/library/kummer_ladder_clustered.uc":69; before data_1[13]/R = moving_factors.V[1].T:"sources/library/kummer_ladder_clustered.uc":69; before data_1[12]/R = hadamard.P.Z:"sources/library/kummer_ladder_clustered.uc":51; before data_1[13]/R = hadamard.P.T:"sources/library/kummer_ladder_clustered.uc":51
        WAIT  2                 ;  15
        WRITE addsub0, 11       ;  17 -> h1                     ;@names data_0[11]/R = hadamard.h1:7; data_1[11]/R = hadamard.h1:7
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 11, 10   ;  18 h1 + h3
        WAIT  2                 ;  19
    .loc "sources/library/kummer_surface.uc", 7
        WRITE addsub0, 12       ;  21 -> h0                     ;@names data_0[12]/R = hadamard.h0:7; data_1[12]/R = hadamard.h0:7
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 11, 10, sub ;  22 h1 - h3
        WAIT  3                 ;  23
    .loc "sources/library/kummer_surface.uc", 7
        WRITE addsub0, 10       ;  26 -> h2                     ;@names data_0[10]/R = hadamard.h2:7; data_1[10]/R = hadamard.h2:7
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 12, 10   ;  27 h0 + h2
        WAIT  2                 ;  28
        WRITE addsub0, 11       ;  30 -> R.Z                    ;@names data_0[11]/R = hadamard.R.Z:8; data_1[11]/R = hadamard.R.Z:8
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 11, 8      ;  31 R.Z * constant            ;@names before data_0[11]/R = moving_factors.U[0].Z:"sources/library/kummer_ladder_clustered.uc":51 times.P.Z:"sources/library/kummer_ladder_clustered.uc":52; before data_1[11]/R = moving_factors.U[1].Z:"sources/library/kummer_ladder_clustered.uc":51 times.P.Z:"sources/library/kummer_ladder_clustered.uc":52
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 12, 10, sub ;  32 h0 - h2
        NOP                     ;  33
        WRITE addsub0, 10       ;  34 -> R.T                    ;@names data_0[10]/R = hadamard.R.T:8; data_1[10]/R = hadamard.R.T:8
        NOP                     ;  35
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 10, 9      ;  36 R.T * constant            ;@names before data_0[10]/R = moving_factors.U[0].T:"sources/library/kummer_ladder_clustered.uc":51 times.P.T:"sources/library/kummer_ladder_clustered.uc":52; before data_1[10]/R = moving_factors.U[1].T:"sources/library/kummer_ladder_clustered.uc":51 times.P.T:"sources/library/kummer_ladder_clustered.uc":52
        WAIT  2                 ;  37
    .loc "sources/library/kummer_surface.uc", 8
        WRITE addsub0, 12       ;  39 -> R.X                    ;@names data_0[12]/R = hadamard.R.X:8; data_1[12]/R = hadamard.R.X:8
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        READ  cswap, 12, 12     ;  40 R.X, R.X                  ;@names before data_0[12]/R = moving_factors.U[0].X:51 times.P.X:52 times.R.X:"sources/library/kummer_surface.uc":14 moving_factors.T[0].X:52; before data_1[12]/R = moving_factors.U[1].X:51 times.P.X:52 times.R.X:"sources/library/kummer_surface.uc":14 moving_factors.T[1].X:52
        WAIT  3                 ;  41
    .loc "sources/library/kummer_surface.uc", 8
        WRITE addsub0, 13       ;  44 -> R.Y                    ;@names data_0[13]/R = hadamard.R.Y:8; data_1[13]/R = hadamard.R.Y:8
    .loc "sources/library/kummer_surface.uc", 14
        READ  addsub0, 13, 13   ;  45 R.Y + R.Y                 ;@names before data_0[13]/R = moving_factors.U[0].Y:"sources/library/kummer_ladder_clustered.uc":51 times.P.Y:"sources/library/kummer_ladder_clustered.uc":52; before #1 = times.Q.X:"sources/library/kummer_ladder_clustered.uc":52; before #3 = times.Q.Y:"sources/library/kummer_ladder_clustered.uc":52; before #0xf0f0f0f0f0f0f0f0f0f0f0f0f0f0f0d = times.Q.Z:"sources/library/kummer_ladder_clustered.uc":52; before #0x56343eb1a1f58d0fac687d6343eb1a1e = times.Q.T:"sources/library/kummer_ladder_clustered.uc":52; before data_1[13]/R = moving_factors.U[1].Y:"sources/library/kummer_ladder_clustered.uc":51 times.P.Y:"sources/library/kummer_ladder_clustered.uc":52
        WAIT  2                 ;  46
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        WRITE cswap, 14, 15     ;  48 -> _, T.X
        WAIT  6                 ;  50
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 12, 15     ;  56 R.X * T.X                 ;@names before data_0[12]/R = half_step_negated.U.X:"sources/library/kummer_ladder_clustered.uc":53; before data_0[15]/R = half_step_negated.T.X:"sources/library/kummer_ladder_clustered.uc":53; before #1 = half_step_negated.X.X:"sources/library/kummer_ladder_clustered.uc":53; before data_0[12]/R = times.P.X:"sources/library/kummer_ladder_clustered.uc":25; before data_0[15]/R = times.Q.X:"sources/library/kummer_ladder_clustered.uc":25; before data_1[12]/R = half_step_negated.U.X:"sources/library/kummer_ladder_clustered.uc":53; before data_1[15]/R = half_step_negated.T.X:"sources/library/kummer_ladder_clustered.uc":53; before data_1[12]/R = times.P.X:"sources/library/kummer_ladder_clustered.uc":25; before data_1[15]/R = times.Q.X:"sources/library/kummer_ladder_clustered.uc":25
        WRITE addsub0, 12       ;  57
        READ  addsub0, 12, 13   ;  58 _ + R.Y
        WAIT  11                ;  59
        WRITE addsub0, 12       ;  70 -> R.Y                    ;@names data_0[12]/R = times.R.Y:14 moving_factors.T[0].Y:"sources/library/kummer_ladder_clustered.uc":52; data_1[12]/R = times.R.Y:14 moving_factors.T[1].Y:"sources/library/kummer_ladder_clustered.uc":52
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        READ  cswap, 4, 12      ;  71 wy, R.Y                   ;@names before #1 = moving_factors.W.X:69; before #0x3fffffffffffffffffffffffffffffff = moving_factors.X[0].Y:49; before #0x4a1af286bca1af286bca1af286bca1ae = moving_factors.X[0].Z:49; before #0x55555555555555555555555555555551 = moving_factors.X[0].T:49; before #1 = moving_factors.X[0].X:50 moving_factors.X[1].X:50
        WAIT  7                 ;  72
        WRITE cswap, 12, 14     ;  79 -> X[0].Y, T.Y            ;@names data_0[12]/R = moving_factors.X[0].Y:50; data_1[12]/R = moving_factors.X[1].Y:50
        WAIT  15                ;  81
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 13, 14     ;  96 R.Y * T.Y                 ;@names before data_0[13]/R = half_step_negated.U.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_0[14]/R = half_step_negated.T.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_0[13]/R = times.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_0[14]/R = times.Q.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_1[13]/R = half_step_negated.U.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_1[14]/R = half_step_negated.T.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_1[13]/R = times.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_1[14]/R = times.Q.Y:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  8                 ;  97
        WRITE mult0, 13         ; 105 -> R.Z                    ;@names data_0[13]/R = times.R.Z:14 moving_factors.T[0].Z:"sources/library/kummer_ladder_clustered.uc":52; data_1[13]/R = times.R.Z:14 moving_factors.T[1].Z:"sources/library/kummer_ladder_clustered.uc":52
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        READ  cswap, 5, 13      ; 106 wz, R.Z
        WAIT  3                 ; 107
    .loc "sources/library/kummer_surface.uc", 14
        WRITE mult0, 13         ; 110 -> R.T                    ;@names data_0[13]/R = times.R.T:14 moving_factors.T[0].T:"sources/library/kummer_ladder_clustered.uc":52; data_1[13]/R = times.R.T:14 moving_factors.T[1].T:"sources/library/kummer_ladder_clustered.uc":52
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        READ  cswap, 6, 13, advance ; 111 wt, R.T
        WAIT  2                 ; 112
        WRITE cswap, 13, 14     ; 114 -> X[0].Z, T.Z            ;@names data_0[13]/R = moving_factors.X[0].Z:50; data_1[13]/R = moving_factors.X[1].Z:50
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 11, 14     ; 116 R.Z * T.Z                 ;@names before data_0[11]/R = half_step_negated.U.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_0[14]/R = half_step_negated.T.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_0[11]/R = times.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_0[14]/R = times.Q.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[11]/R = half_step_negated.U.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_1[14]/R = half_step_negated.T.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_1[11]/R = times.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[14]/R = times.Q.Z:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  2                 ; 117
    .loc "sources/library/kummer_ladder_clustered.uc", 53
        WRITE cswap, 11, 14     ; 119 -> X[0].T, T.T            ;@names data_0[11]/R = moving_factors.X[0].T:50; data_1[11]/R = moving_factors.X[1].T:50
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 10, 14     ; 121 R.T * T.T                 ;@names before data_0[10]/R = half_step_negated.U.T:"sources/library/kummer_ladder_clustered.uc":53; before data_0[14]/R = half_step_negated.T.T:"sources/library/kummer_ladder_clustered.uc":53; before data_0[10]/R = times.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_0[14]/R = times.Q.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[10]/R = half_step_negated.U.T:"sources/library/kummer_ladder_clustered.uc":53; before data_1[14]/R = half_step_negated.T.T:"sources/library/kummer_ladder_clustered.uc":53; before data_1[10]/R = times.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[14]/R = times.Q.T:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  8                 ; 122
        WRITE mult0, 10         ; 130 -> R.X                    ;@names data_0[10]/R = times.R.X:14; data_1[10]/R = times.R.X:14
        WAIT  39                ; 131
        WRITE mult0, 14         ; 170 -> R.Y                    ;@names data_0[14]/R = times.R.Y:14; data_1[14]/R = times.R.Y:14
    .loc "sources/library/kummer_surface.uc", 7
        READ  addsub0, 10, 14   ; 171 R.X + R.Y
        WAIT  3                 ; 172
        READ  addsub0, 10, 14, sub ; 175 R.X - R.Y              ;@names before data_0[10]/R = negate_y.P.X:"sources/library/kummer_ladder_clustered.uc":25; before data_0[14]/R = negate_y.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_0[10]/R = negate_y.R.X:26 hadamard.P.X:"sources/library/kummer_ladder_clustered.uc":25; before data_1[10]/R = negate_y.P.X:"sources/library/kummer_ladder_clustered.uc":25; before data_1[14]/R = negate_y.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_1[10]/R = negate_y.R.X:26 hadamard.P.X:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  7                 ; 176
        WRITE addsub0, 10       ; 183 -> h1                     ;@names data_0[10]/R = hadamard.h1:7; data_1[10]/R = hadamard.h1:7
        WAIT  3                 ; 184
        WRITE addsub0, 14       ; 187 -> h0                     ;@names data_0[14]/R = hadamard.h0:7; data_1[14]/R = hadamard.h0:7
        WAIT  2                 ; 188
    .loc "sources/library/kummer_surface.uc", 14
        WRITE mult0, 15         ; 190 -> R.Z                    ;@names data_0[15]/R = times.R.Z:14; data_1[15]/R = times.R.Z:14
        WAIT  4                 ; 191
        WRITE mult0, 16         ; 195 -> R.T                    ;@names data_0[16]/R = times.R.T:14; data_1[16]/R = times.R.T:14
    .loc "sources/library/kummer_surface.uc", 7
        READ  addsub0, 15, 16, sub ; 196 R.Z - R.T
        WAIT  3                 ; 197
        READ  addsub0, 15, 16   ; 200 R.Z + R.T                 ;@names before data_0[15]/R = negate_y.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_0[16]/R = negate_y.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_0[15]/R = negate_y.R.Z:26; before data_0[16]/R = negate_y.R.T:26; before data_0[15]/R = hadamard.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_0[16]/R = hadamard.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[15]/R = negate_y.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[16]/R = negate_y.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[15]/R = negate_y.R.Z:26; before data_1[16]/R = negate_y.R.T:26; before data_1[15]/R = hadamard.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[16]/R = hadamard.P.T:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  7                 ; 201
        WRITE addsub0, 15       ; 208 -> h3                     ;@names data_0[15]/R = hadamard.h3:7; data_1[15]/R = hadamard.h3:7
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 10, 15, sub ; 209 h1 - h3
        WAIT  2                 ; 210
    .loc "sources/library/kummer_surface.uc", 7
        WRITE addsub0, 16       ; 212 -> h2                     ;@names data_0[16]/R = hadamard.h2:7; data_1[16]/R = hadamard.h2:7
    .loc "sources/library/kummer_surface.uc", 8
        READ  addsub0, 10, 15   ; 213 h1 + h3
        WAIT  3                 ; 214
        READ  addsub0, 14, 16, sub ; 217 h0 - h2
        WAIT  3                 ; 218
        WRITE addsub0, 10       ; 221 -> R.T                    ;@names data_0[10]/R = hadamard.R.T:8; data_1[10]/R = hadamard.R.T:8
        READ  addsub0, 14, 16   ; 222 h0 + h2
        WAIT  2                 ; 223
        WRITE addsub0, 14       ; 225 -> R.Z                    ;@names data_0[14]/R = hadamard.R.Z:8; data_1[14]/R = hadamard.R.Z:8
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 10, 10     ; 226 R.T * R.T                 ;@names before data_0[10]/R = square.P.T:"sources/library/kummer_ladder_clustered.uc":25 times.P.T:20 times.Q.T:20; before data_1[10]/R = square.P.T:"sources/library/kummer_ladder_clustered.uc":25 times.P.T:20 times.Q.T:20
        WAIT  2                 ; 227
    .loc "sources/library/kummer_surface.uc", 8
        WRITE addsub0, 10       ; 229 -> R.Y                    ;@names data_0[10]/R = hadamard.R.Y:8; data_1[10]/R = hadamard.R.Y:8
        NOP                     ; 230
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 14, 14     ; 231 R.Z * R.Z                 ;@names before data_0[14]/R = square.P.Z:"sources/library/kummer_ladder_clustered.uc":25 times.P.Z:20 times.Q.Z:20; before data_1[14]/R = square.P.Z:"sources/library/kummer_ladder_clustered.uc":25 times.P.Z:20 times.Q.Z:20
        WAIT  2                 ; 232
    .loc "sources/library/kummer_surface.uc", 8
        WRITE addsub0, 14       ; 234 -> R.X                    ;@names data_0[14]/R = hadamard.R.X:8; data_1[14]/R = hadamard.R.X:8
        NOP                     ; 235
    .loc "sources/library/kummer_surface.uc", 14
        READ  mult0, 10, 10     ; 236 R.Y * R.Y                 ;@names before data_0[10]/R = square.P.Y:"sources/library/kummer_ladder_clustered.uc":25 times.P.Y:20 times.Q.Y:20; before data_1[10]/R = square.P.Y:"sources/library/kummer_ladder_clustered.uc":25 times.P.Y:20 times.Q.Y:20
        WAIT  49                ; 237
        READ  mult0, 14, 14     ; 286 R.X * R.X                 ;@names before data_0[14]/R = square.P.X:"sources/library/kummer_ladder_clustered.uc":25 times.P.X:20 times.Q.X:20; before data_1[14]/R = square.P.X:"sources/library/kummer_ladder_clustered.uc":25 times.P.X:20 times.Q.X:20
        WAIT  13                ; 287
        WRITE mult0, 10         ; 300 -> R.T                    ;@names data_0[10]/R = times.R.T:14 square.R.T:20; data_1[10]/R = times.R.T:14 square.R.T:20
        WAIT  4                 ; 301
        WRITE mult0, 14         ; 305 -> R.Z                    ;@names data_0[14]/R = times.R.Z:14 square.R.Z:20; data_1[14]/R = times.R.Z:14 square.R.Z:20
        READ  mult0, 14, 13     ; 306 R.Z * X[0].Z              ;@names before data_0[13]/R = half_step_negated.X.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_0[14]/R = times.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_0[13]/R = times.Q.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[13]/R = half_step_negated.X.Z:"sources/library/kummer_ladder_clustered.uc":53; before data_1[14]/R = times.P.Z:"sources/library/kummer_ladder_clustered.uc":25; before data_1[13]/R = times.Q.Z:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  3                 ; 307
        WRITE mult0, 13         ; 310 -> R.Y                    ;@names data_0[13]/R = times.R.Y:14 square.R.Y:20; data_1[13]/R = times.R.Y:14 square.R.Y:20
        READ  mult0, 10, 11     ; 311 R.T * X[0].T              ;@names before data_0[11]/R = half_step_negated.X.T:"sources/library/kummer_ladder_clustered.uc":53; before data_0[10]/R = times.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_0[11]/R = times.Q.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[11]/R = half_step_negated.X.T:"sources/library/kummer_ladder_clustered.uc":53; before data_1[10]/R = times.P.T:"sources/library/kummer_ladder_clustered.uc":25; before data_1[11]/R = times.Q.T:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  34                ; 312
        READ  mult0, 13, 12     ; 346 R.Y * X[0].Y              ;@names before data_0[12]/R = half_step_negated.X.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_0[13]/R = times.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before #1 = times.Q.X:"sources/library/kummer_ladder_clustered.uc":25; before data_0[12]/R = times.Q.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_1[12]/R = half_step_negated.X.Y:"sources/library/kummer_ladder_clustered.uc":53; before data_1[13]/R = times.P.Y:"sources/library/kummer_ladder_clustered.uc":25; before data_1[12]/R = times.Q.Y:"sources/library/kummer_ladder_clustered.uc":25
        WAIT  13                ; 347
        WRITE mult0, 10         ; 360 -> V[0].X                 ;@names data_0[10]/R = times.R.X:14 square.R.X:20 times.P.X:"sources/library/kummer_ladder_clustered.uc":25 half_step_negated.R.X:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[0].X:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[0].X:"sources/library/kummer_ladder_clustered.uc":69; data_1[10]/R = times.R.X:14 square.R.X:20 times.P.X:"sources/library/kummer_ladder_clustered.uc":25 half_step_negated.R.X:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[1].X:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[1].X:"sources/library/kummer_ladder_clustered.uc":69
        WAIT  19                ; 361
        WRITE mult0, 12         ; 380 -> V[0].Z                 ;@names data_0[12]/R = times.R.Z:14 half_step_negated.R.Z:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[0].Z:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[0].Z:"sources/library/kummer_ladder_clustered.uc":69; data_1[12]/R = times.R.Z:14 half_step_negated.R.Z:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[1].Z:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[1].Z:"sources/library/kummer_ladder_clustered.uc":69
        WAIT  4                 ; 381
        WRITE mult0, 13         ; 385 -> V[0].T                 ;@names data_0[13]/R = times.R.T:14 half_step_negated.R.T:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[0].T:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[0].T:"sources/library/kummer_ladder_clustered.uc":69; data_1[13]/R = times.R.T:14 half_step_negated.R.T:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[1].T:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[1].T:"sources/library/kummer_ladder_clustered.uc":69
        WAIT  31                ; 386
        JUMP  loop, unless_done ; 417
        WRITE mult0, 11         ; 107549 -> V[0].Y              ;@names data_0[11]/R = times.R.Y:14 half_step_negated.R.Y:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[0].Y:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[0].Y:"sources/library/kummer_ladder_clustered.uc":69; data_1[11]/R = times.R.Y:14 half_step_negated.R.Y:"sources/library/kummer_ladder_clustered.uc":25 moving_factors.V[1].Y:"sources/library/kummer_ladder_clustered.uc":53 kummer_ladder_clustered.V[1].Y:"sources/library/kummer_ladder_clustered.uc":69
        END                     ; 107550
