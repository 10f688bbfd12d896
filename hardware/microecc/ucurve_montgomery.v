// Montgomery's product in GF(p) or GF(2^m), on one word-by-word multiplier, but for the final
// subtraction of p.
//
// There is a round for each word b_i, and a step in each cycle:
//
//   MULTIPLY   t = t + a * b_i, a step for each word of a
//   QUOTIENT   q = t * inverse, in one word; then a step's pause while q is formed
//   REDUCE     t = (t + q * p) / 2^W, a step for each word of p
//
// After the last round, DRAIN writes t. A step has four stages: 0 address its words, 1 they
// arrive, 2 multiply, 3 accumulate.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_montgomery (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,
    input  wire                            binary,
    input  wire                            full_degree,  // the modulus has a term above its slot
    input  wire                            result_bank, a_bank, b_bank,
    input  wire [`UCURVE_ADDRESS_BITS-1:0] a_address, b_address, modulus_address, inverse_address,

    output wire [`UCURVE_ADDRESS_BITS:0]   x_place, y_place,
    output wire [`UCURVE_ADDRESS_BITS-1:0] p_address,
    input  wire [`UCURVE_WORD_BITS-1:0]    x, y, p,

    output wire                            write,
    output reg  [`UCURVE_ADDRESS_BITS-1:0] write_index,
    output wire [`UCURVE_WORD_BITS-1:0]    write_word,
    output wire                            done,         // with the last write
    output reg                             overflow      // t's bit above its words
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS, E = `UCURVE_ELEMENT_BITS;
    localparam [A-1:0] WORDS = `UCURVE_WORDS;

    // QUOTIENT can come no sooner than three steps after the one that gives t's lowest word.
    localparam [A-1:0] LAST_WORD = WORDS - 1'b1;
    localparam [A-1:0] QUOTIENT_STEP = WORDS < 3 ? 3 : WORDS;
    localparam [A-1:0] REDUCE_STEP = QUOTIENT_STEP + 2;
    localparam [A-1:0] LAST_STEP = REDUCE_STEP + LAST_WORD;

    localparam [2:0] PAUSE = 0, MULTIPLY = 1, QUOTIENT = 2, REDUCE = 3, DRAIN = 4;

    reg         running;
    reg [A-1:0] round, step;

    wire [2:0] kind = !running ? PAUSE :
                      round == WORDS ? DRAIN :
                      step < WORDS ? MULTIPLY :
                      step == QUOTIENT_STEP ? QUOTIENT :
                      step >= REDUCE_STEP ? REDUCE : PAUSE;

    assign x_place = kind == QUOTIENT ? {!result_bank, inverse_address}
                                      : {a_bank, a_address + step};
    assign y_place = {b_bank, b_address + round};
    assign p_address = modulus_address - REDUCE_STEP + step;

    // A name's number is its stage.
    reg [2:0] kind_1, kind_2, kind_3;
    reg [3:1] first, last;

    always @(posedge clk) begin
        if (start) {round, step} <= 0;
        else if (running) {round, step} <= step == LAST_STEP ? {round + 1'b1, {A{1'b0}}}
                                                             : {round, step + 1'b1};
        running <= start || (running && !(kind == DRAIN && step == LAST_WORD));

        {kind_3, kind_2, kind_1} <= {kind_2, kind_1, kind};
        first <= {first[2:1], step == 0 || step == REDUCE_STEP};
        last <= {last[2:1], step == LAST_WORD || step == LAST_STEP};
        if (reset) {running, kind_1, kind_2, kind_3} <= {1'b0, {3{PAUSE}}};
    end

    reg  [W-1:0]   left, right, lowest;
    wire [2*W-1:0] product;
    wire [W-1:0]   q = product[W-1:0];  // while QUOTIENT is in stage 3

    ucurve_dual_multiplier multiplier (
        .clk(clk), .binary(binary), .left(left), .right(right), .product(product)
    );

    always @(posedge clk)
        case (kind_1)
            MULTIPLY: {left, right} <= {x, y};
            QUOTIENT: {left, right} <= {lowest, x};
            REDUCE:   {left, right} <= {first[1] ? q : left, p};
            default: ;
        endcase

    // Each step takes t's lowest word and puts the new one on top. What lies above the words of
    // t is `overflow` between rounds, and `top` between MULTIPLY and REDUCE.
    reg [E-1:0] t;
    reg [W-1:0] carry;
    reg [W:0]   top;

    wire [W:0]   above = !last[3] ? 0 : kind_3 == REDUCE ? top : {{W{1'b0}}, overflow};
    wire [2*W:0] addend = {above, t[W-1:0]};
    wire [2*W:0] carried = {{W+1{1'b0}}, first[3] ? {W{1'b0}} : carry};
    wire [2*W:0] sum = binary ? addend ^ carried ^ {1'b0, product}
                              : addend + carried + {1'b0, product};

    wire [E+2*W:0] pushed = {sum, t};

    always @(posedge clk) begin
        carry <= sum[2*W-1:W];
        case (kind_3)
            MULTIPLY: begin
                t <= pushed[W +: E];
                top <= sum[2*W:W];
                if (first[3]) lowest <= sum[W-1:0];
            end
            QUOTIENT: if (full_degree) top <= top ^ {1'b0, q};
            REDUCE:   if (last[3]) {overflow, t} <= pushed[2*W +: E+1];  // the division
                      else t <= pushed[W +: E];
            DRAIN: begin
                t <= pushed[W +: E];
                write_index <= write_index + 1'b1;
            end
            default: ;
        endcase
        if (start) {overflow, t, write_index} <= 0;
    end

    assign write = kind_3 == DRAIN;
    assign write_word = t[W-1:0];
    assign done = write && last[3];

    wire unused = &{1'b0, pushed[W-1:0]};
endmodule

`default_nettype wire
