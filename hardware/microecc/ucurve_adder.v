// a + b or a - b, a word in each cycle, and modulo p if the words pass twice.
//
// One stage forms the plain result, and the next corrects it by p. A first pass only learns from
// the carries which of the two is wanted. The final pass gives each word two cycles after its
// operands, so the result may replace any of them.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_adder (
    input  wire                         clk,
    input  wire                         reset,
    input  wire                         subtract,
    input  wire                         carryless,  // XOR
    input  wire                         a_overflow, // a has one more bit, above its words

    input  wire                         valid, first, last, final_pass,
    input  wire [`UCURVE_WORD_BITS-1:0] a, b, p,

    output wire                         ready,      // `sum` is the result's next word
    output wire [`UCURVE_WORD_BITS-1:0] sum,
    output wire                         done        // with the last word
);
    localparam W = `UCURVE_WORD_BITS;

    // A word of left + right or left - right, under its carry. A borrow is a missing carry.
    function [W:0] add(input [W-1:0] left, right, input minus, lowest, carry);
        add = {1'b0, left} + {1'b0, minus ? ~right : right} + {{W{1'b0}}, lowest ? minus : carry};
    endfunction

    // A name's number is its stage.
    reg [W-1:0] plain_1, p_1, plain_2, corrected_2;
    reg         valid_1, first_1, last_1, final_pass_1, carry_1;
    reg         valid_2, last_2, final_pass_2, carry_2, corrected_carry_2;
    reg         correcting;

    wire out_of_range = subtract ? !carry_2 : a_overflow || carry_2 || corrected_carry_2;

    always @(posedge clk) begin
        {carry_1, plain_1} <= carryless ? {1'b0, a ^ b} : add(a, b, subtract, first, carry_1);
        {valid_1, first_1, last_1, final_pass_1, p_1} <= {valid, first, last, final_pass, p};

        {corrected_carry_2, corrected_2}
            <= add(plain_1, p_1, !subtract, first_1, corrected_carry_2);
        {valid_2, last_2, final_pass_2} <= {valid_1, last_1, final_pass_1};
        {carry_2, plain_2} <= {carry_1, plain_1};

        if (valid_2 && last_2) correcting <= !final_pass_2 && out_of_range;

        if (reset) {valid_1, valid_2, correcting} <= 3'b000;
    end

    assign ready = valid_2 && final_pass_2;
    assign sum = correcting ? corrected_2 : plain_2;
    assign done = ready && last_2;
endmodule

`default_nettype wire
