; For target kummer
.format 1
.prime 0x7fffffffffffffffffffffffffffffff

.data 0, 262144                 ; 1
.data 4, 0                      ; 0

.entry "power"
.input "k", key[0], scalar[256], secret
.input "x", 8, field, montgomery
.output "r", 8, field, montgomery
    .loc "sources/power.uc", 5
        READ  addsub0, 0, 4     ;   0 1 + 0
        WAIT  12                ;   4
        WRITE addsub0, 12       ;  16 -> r
        JUMP  first_round       ;  20
loop:
    .loc "sources/power.uc", 7
        WRITE mult0, 12         ;   0 -> r                      ;@names data[12]/R = power.r:7
        NOP                     ;   4
        WRITE mult0, 8          ;   5 -> x                      ;@names data[8]/R = power.x:7
first_round:
        WAIT  2                 ;   9
    .loc "sources/power.uc", 6
        READ  cswap, 12, 8, advance ;  11 r, x
        WAIT  8                 ;  15
        WRITE cswap, 8, 12      ;  23 -> r, x                   ;@names data[8]/R = power.r:6; data[12]/R = power.x:6
    .loc "sources/power.uc", 7
        READ  mult0, 8, 8       ;  31 r * r
        NOP                     ;  35
        READ  mult0, 8, 12      ;  36 r * x
        WAIT  122               ;  40
        JUMP  loop, unless_done ; 162
        WRITE mult0, 12         ; 42254 -> r                    ;@names data[12]/R = power.r:7
        NOP                     ; 42258
        WRITE mult0, 8          ; 42259 -> x                    ;@names data[8]/R = power.x:7
        WAIT  2                 ; 42263
    .loc "sources/power.uc", 8
        READ  cswap, 12, 8      ; 42265 r, x
        WAIT  8                 ; 42269
        WRITE cswap, 8, 12      ; 42277 -> r, x                 ;@names data[8]/R = power.r:5
        END                     ; 42285
