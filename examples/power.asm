; x^k by a Montgomery ladder, scheduled by hand for kummer-a2-w136.
; The comments give the cycle in which each instruction of the first round starts.

.curve gaudry_schost

.entry power
.input k, key, scalar[256], secret
.input x, data, montgomery
.output r, data, montgomery

        READ  addsub0, #element(1), #0      ;   0  r = 1
        WAIT  11
        WRITE addsub0, r                    ;  12
        WAIT  2
loop:   READ  cswap, r, x, advance          ;  15  V2 swaps if the bit differs from the last
        WAIT  7
        WRITE cswap, r, x                   ;  23
        READ  mult0, r, x                   ;  25  a multiple of 5
        WAIT  4
        READ  mult0, r, r                   ;  30  the next thread
        WAIT  68
        WRITE mult0, x                      ;  99  exactly 74 after its READ
        WAIT  4
        WRITE mult0, r                      ; 104
        WAIT  2
        JUMP  loop, unless_done             ; 107  a round of 95 keeps the grid
        READ  cswap, r, x                   ;      undoes the last bit's swap
        WAIT  7
        WRITE cswap, r, x
        END
