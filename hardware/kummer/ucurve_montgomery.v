// The pipeline that a Mult's threads share. In each turn it makes one pass of Montgomery's method:
//
//     u = t + digit * b      q = -u / p mod 2^DIGIT      v = u + q * p      t = v / 2^DIGIT
//
// b, p, t, u and v go by in limbs, low limb first, and then at least one cycle is left for the
// carries. Each limb of the new t leaves 10 cycles after that of b came. It is needed again in
// cycle 2 of the thread's next turn, so the ring of turns must take 8 cycles or more.
//
// A name ends in the cycle in which it holds the turn's first limb.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_montgomery (
    input  wire                               clk,
    input  wire                               first_0,  // a turn begins
    input  wire                               fresh_0,  // throughout a product's first turn
    input  wire [`UCURVE_MULT_DIGIT_BITS-1:0] digit_0,  // the same throughout a turn
    input  wire [`UCURVE_MULT_LIMB_BITS-1:0]  b_0,
    output wire [`UCURVE_MULT_LIMB_BITS-1:0]  t_10
);
    localparam DIGIT = `UCURVE_MULT_DIGIT_BITS, LIMB = `UCURVE_MULT_LIMB_BITS;
    localparam RING = `UCURVE_MULT_THREADS * `UCURVE_MULT_SLOT;

    reg [9:1] first = 0;
    always @(posedge clk) first <= {first[8:1], first_0};

    // One column of a long multiplication. It cannot overflow.
    function [DIGIT+LIMB-1:0] column(
        input [DIGIT+LIMB-1:0] product, input [LIMB-1:0] addend, input [DIGIT-1:0] carry
    );
        column = product + {{DIGIT{1'b0}}, addend} + {{LIMB{1'b0}}, carry};
    endfunction

    // u = t + digit * b
    wire                  fresh_2;
    wire [LIMB-1:0]       t_2;
    wire [DIGIT+LIMB-1:0] digit_b_2;
    reg  [LIMB-1:0]       u_3 = 0;
    reg  [DIGIT-1:0]      u_carry_3 = 0;

    ucurve_delay #(.BITS(1), .CYCLES(2)) fresh_delay (.clk(clk), .in(fresh_0), .out(fresh_2));
    ucurve_delay #(.BITS(LIMB), .CYCLES(RING - 8)) t_ring (.clk(clk), .in(t_10), .out(t_2));
    ucurve_product #(.X_BITS(DIGIT), .Y_BITS(LIMB)) times_b (
        .clk(clk), .x(digit_0), .y(b_0), .product(digit_b_2)
    );
    always @(posedge clk)
        {u_carry_3, u_3} <= column(digit_b_2, fresh_2 ? 0 : t_2, first[2] ? 0 : u_carry_3);

    // q, from the first limb of u
    wire [DIGIT-1:0] q_5;
    reg  [DIGIT-1:0] q_6 = 0;

    ucurve_product #(.X_BITS(DIGIT), .Y_BITS(DIGIT), .BITS(DIGIT)) over_p (
        .clk(clk), .x(u_3[DIGIT-1:0]), .y(`UCURVE_MONTGOMERY_CONSTANT), .product(q_5)
    );
    always @(posedge clk) if (first[5]) q_6 <= q_5;

    // v = u + q * p
    wire [LIMB-1:0]       p_5, u_8;
    wire [DIGIT+LIMB-1:0] q_p_8;
    reg  [LIMB-1:0]       p_6 = 0, v_9 = 0;
    reg  [DIGIT-1:0]      v_carry_9 = 0;

    ucurve_scatter #(.BITS(`UCURVE_ELEMENT_BITS), .PIECE_BITS(LIMB)) p_limbs (
        .clk(clk), .first(first[5]), .whole(`UCURVE_MODULUS), .piece(p_5)
    );
    ucurve_delay #(.BITS(LIMB), .CYCLES(5)) u_delay (.clk(clk), .in(u_3), .out(u_8));
    ucurve_product #(.X_BITS(DIGIT), .Y_BITS(LIMB)) times_p (
        .clk(clk), .x(q_6), .y(p_6), .product(q_p_8)
    );
    always @(posedge clk) begin
        p_6 <= p_5;
        {v_carry_9, v_9} <= column(q_p_8, u_8, first[8] ? 0 : v_carry_9);
    end

    // t = v / 2^DIGIT. A b far above 2p can leave one bit of v in a carry as the turn ends.
    wire            u_spill_9;
    reg             spill_10 = 1'b0;
    reg  [LIMB-1:0] v_10 = 0;

    ucurve_delay #(.BITS(1), .CYCLES(6)) spill_delay (
        .clk(clk), .in(u_carry_3[0]), .out(u_spill_9)
    );
    always @(posedge clk) {spill_10, v_10} <= {u_spill_9 | v_carry_9[0], v_9};

    wire [DIGIT-1:0]      above = first[9] ? {{(DIGIT-1){1'b0}}, spill_10} : v_9[DIGIT-1:0];
    wire [DIGIT+LIMB-1:0] window = {above, v_10};
    assign t_10 = window[DIGIT +: LIMB];

    wire unused = &{1'b0, window[DIGIT-1:0]};
endmodule

`default_nettype wire
