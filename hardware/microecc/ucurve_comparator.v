// The flag, and the three tests that set it as the words of a and b pass, low word first.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_comparator (
    input  wire                         clk,
    input  wire                         reset,
    input  wire                         is_cgt, is_ceq, is_bit,
    input  wire                         valid, first,
    input  wire [`UCURVE_WORD_BITS-1:0] a, b,
    output reg                          flag
);
    localparam W = `UCURVE_WORD_BITS, I = `UCURVE_BIT_INDEX_BITS;
    localparam [I:0] STRIDE = `UCURVE_WORD_BITS;

    // Of BIT's bit, from the start of this word. Its top bit is set once that word has passed.
    reg  [I:0] next_position;
    wire [I:0] position = first ? {1'b0, b[I-1:0]} : next_position;
    wire       in_this_word = !position[I] && position < STRIDE;

    always @(posedge clk)
        if (reset) begin
            flag <= 1'b0;
        end else if (valid) begin
            if (is_cgt) flag <= a == b ? !first && flag : a > b;
            if (is_ceq) flag <= a == b && (first || flag);
            if (is_bit) flag <= in_this_word ? a[position[$clog2(W)-1:0]] : !first && flag;
            next_position <= position - STRIDE;
        end
endmodule

`default_nettype wire
