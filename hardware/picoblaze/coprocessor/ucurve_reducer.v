// Reduces a polynomial over GF(2) modulo x^DEGREE + LOW_TERMS. The modulus is a constant, so this
// is only a network of XORs.
`default_nettype none

module ucurve_reducer #(
    parameter              DEGREE = 163,
    parameter [DEGREE-1:0] LOW_TERMS = 'hC9,
    parameter              WIDTH = 2 * DEGREE - 1
) (
    input  wire [WIDTH-1:0]  polynomial,
    output reg  [DEGREE-1:0] remainder
);
    function [DEGREE-1:0] reduced(input [WIDTH-1:0] terms);
        reg [DEGREE-1:0] power;  // x^i, reduced
        integer i;
        begin
            reduced = terms[DEGREE-1:0];
            power = LOW_TERMS;
            for (i = DEGREE; i < WIDTH; i = i + 1) begin
                reduced = reduced ^ (terms[i] ? power : {DEGREE{1'b0}});
                power = power[DEGREE-1] ? power << 1 ^ LOW_TERMS : power << 1;
            end
        end
    endfunction

    always @* remainder = reduced(polynomial);
endmodule

`default_nettype wire
