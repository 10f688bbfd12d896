// a + b or a - b modulo 2p, a digit in each cycle. One adder makes the plain result, a second moves
// it by 2p, and their last carries choose between the two.
//
// The result is there for one cycle: DIGITS + 1 after the start, and the slack.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_addsub (
    input  wire                            clk,
    input  wire                            start,
    input  wire                            subtract,
    input  wire [`UCURVE_ELEMENT_BITS-1:0] a,
    input  wire [`UCURVE_ELEMENT_BITS-1:0] b,
    output wire [`UCURVE_ELEMENT_BITS-1:0] result
);
    localparam BITS = `UCURVE_ELEMENT_BITS;
    localparam DIGITS = `UCURVE_ADDSUB_DIGITS, DIGIT = `UCURVE_ADDSUB_DIGIT_BITS;
    localparam WIDE = DIGITS * DIGIT;
    localparam [WIDE-1:0] TWICE_P = {{(WIDE-BITS){1'b0}}, `UCURVE_MODULUS} << 1;

    function [DIGIT:0] add(input [DIGIT-1:0] x, input [DIGIT-1:0] y, input carry_in);
        add = {1'b0, x} + {1'b0, y} + {{DIGIT{1'b0}}, carry_in};
    endfunction

    // The first adder: a + b, or a + ~b + 1.
    wire [WIDE-1:0]  wide_b = {{(WIDE-BITS){1'b0}}, b};
    wire [DIGIT-1:0] a_digit, b_digit;
    reg  [DIGIT-1:0] sum = 0;
    reg              carry = 1'b0, started = 1'b0, subtracting = 1'b0;

    ucurve_scatter #(.BITS(BITS), .PIECE_BITS(DIGIT)) a_digits (
        .clk(clk), .first(start), .whole(a), .piece(a_digit)
    );
    ucurve_scatter #(.BITS(WIDE), .PIECE_BITS(DIGIT)) b_digits (
        .clk(clk), .first(start), .whole(subtract ? ~wide_b : wide_b), .piece(b_digit)
    );
    always @(posedge clk) begin
        {carry, sum} <= add(a_digit, b_digit, start ? subtract : carry);
        started <= start;
        if (start) subtracting <= subtract;
    end

    wire [DIGIT-1:0] plain_digit;
    wire             plain_carry, first, is_difference;

    ucurve_delay #(.BITS(DIGIT + 3), .CYCLES(`UCURVE_ADDSUB_SLACK)) slack (
        .clk(clk),
        .in({started, subtracting, carry, sum}),
        .out({first, is_difference, plain_carry, plain_digit})
    );

    // The second adder: a sum less 2p, or a difference plus 2p.
    wire [DIGIT-1:0] offset_digit, moved_digit;
    wire             moved_carry;
    reg              last_carry = 1'b0, out_of_range = 1'b0;

    ucurve_scatter #(.BITS(WIDE), .PIECE_BITS(DIGIT)) offset_digits (
        .clk(clk), .first(first), .whole(is_difference ? TWICE_P : -TWICE_P), .piece(offset_digit)
    );
    assign {moved_carry, moved_digit} = add(plain_digit, offset_digit, !first && last_carry);
    always @(posedge clk) begin
        last_carry <= moved_carry;
        out_of_range <= is_difference ? !plain_carry : plain_carry || moved_carry;
    end

    wire [BITS-1:0] plain, moved;

    ucurve_gather #(.BITS(BITS), .PIECES(DIGITS), .PIECE_BITS(DIGIT)) plain_digits (
        .clk(clk), .piece(plain_digit), .whole(plain)
    );
    ucurve_gather #(.BITS(BITS), .PIECES(DIGITS), .PIECE_BITS(DIGIT)) moved_digits (
        .clk(clk), .piece(moved_digit), .whole(moved)
    );
    assign result = out_of_range ? moved : plain;
endmodule

`default_nettype wire
